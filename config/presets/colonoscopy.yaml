# The colonoscopy paper (doi:10.3389/fonc.2025.1734076): five networks on frames, four learners on
# clinical columns, a soft vote and an MLP stack. Put in your own paths and columns.
# It makes 30 network fits, so it wants a GPU.
#
# Where this departs from the paper (docs/methods.md has each step):
# - Both classes are augmented. Augmenting only MSI frames teaches a network the augmentation.
# - Clipping, MICE, scaling and SMOTE see training patients only, so no test set is ever balanced.
#   Columns with few values are neither clipped nor interpolated, which would spoil them.
# - Every model and vote is calibrated on training patients, since SMOTE inflates risks.
# - Inner patients stop and calibrate each network, so the final fit holds some out too.
# - Each patient gives an epoch the same number of frames, so that none outweighs another.
# - A new head learns at ten times `learning_rate`, since it starts from zero.
# - The crop also copes with video black, glare, text and insets, as real exports need.
# - The ViT is normalised as its weights were trained, and not by ImageNet's means.
# - Only the best set of models is stacked, since each stack is tuned anew.
# The paper leaves these open, so they are ours: the limits of quality control, the ranges of
# augmentation, momentum, the cap on epochs, pooling by the mean, and the sizes of EfficientNet,
# DenseNet, the ViT and the MLP.
title: MSI from colonoscopy frames and clinical data
patients: data/patients.csv
id: patient
targets:
  msi: {any_of: [MLH1, MSH2, MSH6, PMS2], positive: [lost], negative: [intact]}
exclude:
  - {reason: Treated before testing, where: {neoadjuvant: ["yes"]}}
  # - {reason: Synchronous tumours, where: {synchronous: ["yes"]}}
split: {test: 0.2, folds: 5, seed: 0}

sources:
  clinical: {kind: table, columns: [age, sex, side, stage, haemoglobin, cea]}   # the paper has 45
  frames: {kind: endoscopy, files: "data/frames/{patient}/*", size: 224}
  # To drop poor bowel preparation too, list the frames in a table:
  # frames: {kind: endoscopy, manifest: data/frames.csv, where: {bbps: {from: 2}}}

models:
  lr: &learner
    source: clinical
    max_missing: 0.2
    clip: 1.5
    impute: mice
    imbalance: smote
    learner: logistic
    grid: {C: 1, tol: 1e-5, max_iter: 1000000}
  svm: {<<: *learner, learner: svm, grid: {tol: 1e-5}}
  rf: {<<: *learner, learner: random_forest, grid: {n_estimators: 200}}
  gbc:
    <<: *learner
    learner: gradient_boosting
    grid: {n_estimators: 200, learning_rate: 0.1, max_depth: 3, min_samples_leaf: 1, max_features: 1.0}

  resnet: &network
    source: frames
    network: resnet50
    optimizer: sgd
    learning_rate: 0.001
    schedule: constant
    weight_decay: 0
    batch_size: 128
    loss: bce
    epochs: 50
    patience: 3
    augment: both                       # the paper's is `positive`
    augmentations: [crop, flip, rotate, colour, perspective, blur, erase]
  efficientnet: {<<: *network, network: efficientnet_b0}
  densenet: {<<: *network, network: densenet121}
  vgg: {<<: *network, network: vgg16}
  vit: {<<: *network, network: vit_base_patch16_224}

ensembles:
  vote: {method: soft, of: [lr, rf, resnet, vit, vgg, efficientnet]}      # the paper's best
  every: {method: soft, of: [lr, gbc, rf, vgg, vit, resnet, efficientnet, densenet], combinations: true}
  stack: {method: stack, learner: mlp, of: [lr, rf, resnet, vit, vgg, efficientnet]}

primary: vote
