core_sources += files(
  'arrange.cpp',
  'attributes.cpp',
  'edge_set.cpp',
  'edge_tree.cpp',
  'needles.cpp',
  'orient.cpp',
  'pair_edges.cpp',
  'plane_sort.cpp',
  'planes.cpp',
  'source_reader.cpp',
  'weld.cpp',
  'word_boxes.cpp',
)
