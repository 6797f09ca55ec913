# The histology paper's network on 218 TCGA patients with six H&E tiles each: pretrained Swin-T,
# frozen and fine-tuned. The fine-tuning is kept short enough for a CPU.
# examples/README.md says where to get the data.
title: MSI from six H&E tiles a patient
patients: ../../../shared/data/he_tiles/patients.csv
id: patient
site: site
targets:
  msi: {column: msi, positive: [1], negative: [0]}
split: {test: 0, folds: 4, seed: 0}

sources:
  tiles: {kind: tiles, files: "../../../shared/data/he_tiles/tcga/{patient}/*.jpg"}

models:
  frozen: {source: tiles, encoder: swin_tiny_patch4_window7_224}
  fine_tuned:
    source: tiles
    network: swin_tiny_patch4_window7_224
    freeze: 0.5
    learning_rate: 0.0001
    batch_size: 16
    epochs: 5
    images_per_patient: 2
    augmentations: [flip, stain]
