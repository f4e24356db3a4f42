plan p { steps { wait 1s }; finally { wait 1s } }  # error: `finally` holds statements
