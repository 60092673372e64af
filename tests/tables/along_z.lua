local level = dimension "level"
local q, w, c, c_f = center "q", face "w", center "c", face "c_f"
local target, place = surface "target", face "place"

kernel "columns" {
  at_surface = interpolate(q, c, target),
  at_faces = interpolate(q, c, face "targets"),
  flat_levels = interpolate(q, c, array("levels", level)),
  from_faces = interpolate(w, c_f, c),
  found = search(c, z, face "v"),
  found_face = search(c_f, z, at_top(face "v")),
  looked_up = lookup(q, { [z] = place }),
  looked_up_faces = lookup(2 * w, { [z] = place }),
  both = lookup(field("tracers", "ccc", { dims = { level } }), { [z] = place, [level] = 0.5 }),
}
