# Only the failure of a plan that a top-level `start` adopted gives status 1.
plan p { on started; steps { fail "a" } }
plan q { steps { fail "b" } }
action go { on started; effect { start q } }
action flop { on started; effect { fail "c" } }
action r { on plan-failed(reason: @w); effect { print @w } }
