# A private name is unknown to other files.
use "a.dsl"
action go { on started; effect { print word() } }
