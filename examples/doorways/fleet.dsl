# Runs the trials that the facts describe, one after the other, and writes a record of each.
use "trial.dsl"

concept scenario { rows: [text], errands: [errand], methods: [method] = [method()], limit: time = 1d }
output event finished { result: result }

plan run-all {
  steps {
    for @it: scenario and @method in @it.methods {
      do trial on (terrain(rows: @it.rows)) of (@it.errands) with @method for (@it.limit) -> @result
      emit finished(result: @result)
    }
  }
}
start run-all
