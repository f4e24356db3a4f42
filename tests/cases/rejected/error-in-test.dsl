test "t" { expect 1 + true == 2 }  # error: tests are checked too
