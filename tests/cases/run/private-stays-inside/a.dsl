private fn word() -> text = "a"
