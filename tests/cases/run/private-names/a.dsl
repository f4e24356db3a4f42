private fn word() -> text = "a"
private concept note
private object memo: note
fn from-a() -> text = word()
