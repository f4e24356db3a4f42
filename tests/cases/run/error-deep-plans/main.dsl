# Plans nested without end are an error.
plan p { steps { do p } }
start p
