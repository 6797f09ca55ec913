# The histology paper (Guo et al. 2023): a Swin-T tissue classifier picks tumour tiles, and is then
# fine-tuned for each of six biomarkers. Put in your own paths and labels. It wants a GPU.
#
# Where this departs from the paper:
# - Early stopping watches inner patients, who also calibrate the mean of a patient's tile scores.
# The paper's optimiser settings are in a supplement that we lack, so these are ours.
title: Six biomarkers from H&E slides
patients: data/patients.csv
id: patient
targets:
  msi: {column: msi, positive: [MSI-H], negative: [MSS, MSI-L]}
  hypermutation: {column: hypermutated, positive: ["yes"], negative: ["no"]}
  cimp: {column: cimp, positive: [high], negative: [low, none]}
  cin: {column: cin, positive: [CIN], negative: [GS]}
  braf: {column: braf, positive: [mutated], negative: [wild-type]}
  tp53: {column: tp53, positive: [mutated], negative: [wild-type]}
split: {test: 0, folds: 4, seed: 0}       # a published split goes in splits/{target}.csv

tissue:
  classes: data/tissue_classes            # NCT-CRC-HE-100K (doi:10.5281/zenodo.1214456)
  # validation: data/CRC-VAL-HE-7K
  network: swin_tiny_patch4_window7_224
  epochs: 5

sources:
  he:
    kind: slides
    files: "data/slides/{patient}-*"
    microns: 256                          # 512 pixels at 20x
    size: 224
    stain: macenko
    keep: [TUM]
    max_tiles: 500

models:
  swin:
    source: he
    network: swin_tiny_patch4_window7_224
    from_tissue: true
    learning_rate: 0.00005
    batch_size: 64
    epochs: 10
    images_per_patient: 100               # each epoch takes the next hundred
    augmentations: [flip, crop, stain]
    pooling: mean
