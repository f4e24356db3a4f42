# A game character's reflexes. Each percept leads to one order: the most urgent that applies.

concept percept { health: int, ammo: int, enemy: int, noise: bool, medkit: bool }
output event order { name: text }

fn decide(@percept: percept, @name: text) {
  remove @percept
  emit order(name: @name)
}

action heal { when @p: percept(medkit: true) and @p.health < 30; priority 8; effect { decide(@p, "heal") } }
action flee { when @p: percept and @p.health < 30 and @p.enemy < 50; priority 7; effect { decide(@p, "flee") } }
action strike { when @p: percept and @p.enemy < 5; priority 6; effect { decide(@p, "strike") } }
action shoot { when @p: percept and @p.enemy < 30 and @p.ammo > 0; priority 5; effect { decide(@p, "shoot") } }
action chase { when @p: percept and @p.enemy < 50; priority 4; effect { decide(@p, "chase") } }
action reload { when @p: percept and @p.ammo < 3; priority 3; effect { decide(@p, "reload") } }
action investigate { when @p: percept(noise: true); priority 2; effect { decide(@p, "investigate") } }
action patrol { when @p: percept; priority 1; effect { decide(@p, "patrol") } }
