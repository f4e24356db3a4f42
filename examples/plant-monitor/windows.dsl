# Sliding windows over time. Each keeps running sums, so a value costs the same however long the window is.

concept window {
  span: time
  size: int = 0
  # The sums are of distances from `origin`, which keeps a small spread exact beside a large level.
  origin: number = 0
  total: number = 0
  squares: number = 0
}

private concept sample { window: window, distance: number }

## Puts a value in the window. It leaves by itself after the window's span.
fn slide(@w: window, @value: number) {
  if @w.size == 0 { set @w.origin = @value; set @w.total = 0; set @w.squares = 0 }
  add sample(window: @w, distance: @value - @w.origin) lasting @w.span
  tally(@w, @value - @w.origin, 1)
}

## Its priority puts it before a reading of the same time.
private action forget {
  on removed sample(window: @w, distance: @distance)
  immediate
  priority 1
  effect { tally(@w, @distance, -1) }
}

private fn tally(@w: window, @distance: number, @times: int) {
  set @w.size += @times
  set @w.total += @times * @distance
  set @w.squares += @times * @distance * @distance
}

## The mean of a window that is not empty.
fn average(@w: window) -> number = @w.origin + @w.total / @w.size

## The standard deviation of a window that is not empty.
fn spread(@w: window) -> number = sqrt(max(0, @w.squares - @w.total * @w.total / @w.size) / @w.size)
