private fn word() -> text = "b"
fn from-b() -> text = word()
