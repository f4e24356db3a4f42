# Adopting a plan adds an object of its class.
plan q @k: int { steps { wait 1s } }
start q 3
action w { on added q(k: @k); effect { print @k } }
