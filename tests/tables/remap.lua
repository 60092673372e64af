local q, from, to = center "q", face "from", face "to"

kernel "remap" {
  order_1 = remap(q, from, to, { order = 1 }),
  order_2 = remap(q, from, to, { order = 2 }),
  order_3 = remap(q, from, to),
}
