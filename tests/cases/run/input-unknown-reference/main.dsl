# A reference to no object is an error.
concept s { key id: int }
event r { s: s }
