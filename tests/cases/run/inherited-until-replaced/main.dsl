# A plan's `until` and `lasting` replace the inherited ones.
action c { lasting 1s; until true }
plan q is c { lasting 2s; until false; steps { wait 1h }; finally { print now } }
start q
