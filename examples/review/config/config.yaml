# The review's systems that need only tiles, on six real H&E tiles from each of 218 TCGA patients.
# Small tiles, two folds and four short epochs keep it within a CPU's reach.
title: Published H&E systems on six tiles a patient
patients: ../../../shared/data/he_tiles/patients.csv
id: patient
site: site
targets:
  msi: {column: msi, positive: [1], negative: [0]}
split: {test: 0, folds: 2, seed: 0}

sources:
  small: {kind: tiles, files: "../../../shared/data/he_tiles/tcga/{patient}/*.jpg", size: 80}
  whole: {kind: tiles, files: "../../../shared/data/he_tiles/tcga/{patient}/*.jpg"}

models:
  resnet: &tuned {source: small, network: resnet18, epochs: 4, images_per_patient: 3}
  kather: {<<: *tuned, freeze: 0.85, pooling: majority}
  # From random weights, since its published ones are not on the model hub.
  shufflenet: {<<: *tuned, network: shufflenet_v2_x1_0, pretrained: false}
  densenet: {<<: *tuned, network: densenet121}
  inception: {<<: *tuned, network: inception_v3}
  palhi: {image_scores: resnet, summary: histogram, learner: xgboost}
  bag_of_words: {image_scores: resnet, summary: words, bins: 20, learner: naive_bayes}
  hard_labels: {<<: *tuned, relabel: hard}
  soft_labels: {<<: *tuned, relabel: soft}
  adversarial: {<<: *tuned, unlearn: site}
  mean: &frozen {source: whole, encoder: swin_tiny_patch4_window7_224, learner: logistic}
  attention: {<<: *frozen, learner: attention}
  transformer: {<<: *frozen, learner: transformer}

ensembles:
  cao: {method: weighted, of: [palhi, bag_of_words]}

sensitivity: {models: [resnet, mean, attention], tiles: [1, 2, 4], pooling: true, influential: 5}
explain: {models: [attention]}
