# A `within` below a suspended step acts when it resumes.
concept panel { a: bool = false, b: bool = false, n: int = 0, o: int? }
object p: panel
plan main { steps { all { try { { wait 1h within 2s } needs not p.a } else @w { print "{now} {@w}" }; { set p.a = true; wait 3s; set p.a = false } } } }
start main
