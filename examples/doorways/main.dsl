# Robots that share doorways: the 36 experiments of the paper on the hierarchical protocol, beside its Table 1.
use "table-1.dsl"

concept measured { key number: int, result: result }

## One of the paper's findings, and whether these runs bear it out.
output event claim { finding: text, holds: bool }

fn errands-in(@map: terrain) -> [errand] = [
  errand(from: @from, to: @to)
  for @marks in [["A", "a"], ["B", "b"], ["C", "c"]] and @from in marked(@map, @marks[0]) and
    @to in marked(@map, @marks[1])
]

fn cut-off() -> time = 300s

plan reproduce {
  steps {
    print "Each figure is ours, and then the paper's.\n"
    print "| | Floor | Change | Comparisons a tick | Level | Messages | Behaviours | Planning | Acting | Done |"
    print "|---|---|---|---|---|---|---|---|---|---|"
    for @index in range(0, len(experiments())) and let @it = experiments()[@index] {
      let @map = terrain(rows: @it.floor.rows)
      do trial on @map of (errands-in(@map)) with (@it.method) for (cut-off()) -> @result
      add measured(number: @index + 1, result: @result)
      print "| {@index + 1} | {@it.floor.name} | {setting(@it.method)} | {figures(@result, @it.paper)} |"
    }
    print ""
    emit claim(finding: "without coordination the robots collide for ever", holds: collide-for-ever())
    emit claim(finding: "2 and 6 behaviours are exchanged at the abstract level", holds: abstract-exchange-is-minimal())
    emit claim(finding: "serialised, two robots take 45 steps", holds: serialised-takes-45())
    emit claim(
      finding: "each finer level gives shorter action and more messages", holds: finer-is-shorter-and-wordier()
    )
    emit claim(finding: "the best level changes with the cost of a comparison", holds: best-level-changes())
  }
}
start reproduce

fn setting(@method: method) -> text =
  if @method.talk then "{@method.dimension} | {@method.pace} | {@method.level}" else "| | none"

fn figures(@ours: result, @paper: [int?]) -> text =
  "{@ours.messages} | {@ours.behaviours} ({@paper[0]}) | {@ours.planning} ({@paper[1]}) | " +
  "{versus(@ours, @ours.acting, @paper[2])} | {versus(@ours, @ours.done, @paper[3])}"

fn versus(@ours: result, @ticks: int, @paper: int?) -> text {
  let @theirs = if @paper == none then "∞" else "{@paper}"
  return if @ours.ended then "{@ticks} ({@theirs})" else "∞ ({@theirs})"
}

fn runs(@numbers: [int]) -> [result] = [@result for @number in @numbers and measured(number: @number, result: @result)]

# They have no other move to try, so robots that still bounce at the cut-off, long after their last step, always will.
fn collide-for-ever() -> bool =
  count(@run in runs([1, 27]) and not @run.ended and @run.done < 22 and @run.last-bounce * 1s >= cut-off() - 1s) == 2

fn abstract-exchange-is-minimal() -> bool =
  [@run.behaviours for @run in runs([2, 5, 8, 11, 15, 18, 21, 24, 28, 31, 34])] == [2, 2, 2, 2, 2, 2, 2, 2, 6, 6, 6]

fn serialised-takes-45() -> bool = [@run.acting for @run in runs([2, 5])] == [45, 45]

# Every series with delays. A detour is as long at whatever level it is chosen, in the paper too.
fn finer-is-shorter-and-wordier() -> bool = count(
  @first in [2, 5, 15, 18, 28, 31, 34] and @coarse in [@first, @first + 1] and
  let @pair = runs([@coarse, @coarse + 1]) and
  @pair[1].acting < @pair[0].acting and @pair[1].messages > @pair[0].messages and
  @pair[1].behaviours > @pair[0].behaviours
) == 14

fn best-depth(@first: int) -> int = best(@depth for @depth in range(0, 3) by -runs([@first + @depth])[0].done) ?? 0

fn best-level-changes() -> bool = best-depth(2) < best-depth(5) and best-depth(28) < best-depth(34)

test "the paper's findings hold" {
  run
  expect count(measured()) == 36
  expect collide-for-ever()
  expect abstract-exchange-is-minimal()
  expect serialised-takes-45()
  expect finer-is-shorter-and-wordier()
  expect best-level-changes()
  expect [@number for measured(number: @number, result: @run) and (@run.bounces > 0 or not @run.ended)] == [1, 27]
}

test "an unhindered robot needs 22 steps" {
  let @map = terrain(rows: env-a.rows)
  expect [len(shortest-path(@map, @it.from, @it.to, []) ?? []) - 1 for @it in errands-in(@map)] == [22, 22]
}
