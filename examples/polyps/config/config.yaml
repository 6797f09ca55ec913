# Polyp or not, on real colonoscopy frames: trained on an Olympus endoscope (CP-CHILD-A), validated on
# a Fujifilm one (CP-CHILD-B). The data have no patient IDs, so each frame stands for a patient, and
# cross-validation is optimistic. examples/README.md says where to get the data.
title: Polyps in colonoscopy frames
patients: ../../../shared/data/colonoscopy/frames.csv
id: file
targets:
  polyp: {column: label, positive: [1], negative: [0]}
exclude:
  - {reason: Not from CP-CHILD, where: {set: {not: [cp_child_a, cp_child_b]}}}
external:
  cp_child_b: {where: {set: [cp_child_b]}}
split: {test: 0, folds: 3, seed: 0}

sources:
  frames: {kind: endoscopy, manifest: ../../../shared/data/colonoscopy/frames.csv}

models:
  resnet18: {source: frames, network: resnet18}
