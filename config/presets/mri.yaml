# The MRI paper: radiomics on T2 and ADC, bagging and boosting, and the voting ensemble (VELM).
# The paper predicts tumour deposits; any yes/no label works. Put in your own paths and columns.
#
# Where this departs from the paper (docs/methods.md has each step):
# - ICC, mRMR and the LASSO are fitted inside each fold, or cross-validation would be too good.
# - SMOTE follows the LASSO, whose inner folds would otherwise share copies of one patient.
# - Every model and vote is calibrated on training patients, since SMOTE inflates risks.
# - Grids are searched in five folds inside each of the ten, so that those stay unseen.
# - Grids and the vote's weights are chosen by log loss, since AUROC ignores calibration. Each member
#   is tuned on its own, so that it is fitted once.
# - The vote's members get SHAP, since the vote sees only their risks.
# The paper's main text gives no grids, bin width or interpolator, so those are our defaults.
title: MSI from T2 and ADC
patients: data/patients.csv
id: patient
targets:
  msi: {column: msi, positive: [MSI-H], negative: [MSS, MSI-L]}
split: {test: 0.3, folds: 10, seed: 0}

sources:
  t2: &sequence
    kind: radiomics
    modality: mri
    image: "data/mri/{patient}/t2.nii.gz"                   # or a folder of DICOM files
    mask: "data/mri/{patient}/tumour.nii.gz"                # resampled to each sequence's grid
    second_mask: "data/mri/{patient}/second.nii.gz"         # or `perturb: true`
  adc: {<<: *sequence, image: "data/mri/{patient}/adc.nii.gz"}

models:
  lr: &recipe
    source: [t2, adc]
    clip: 0
    select: [{icc: 0.8}, {mrmr: 150}, {lasso: {folds: 10}}]
    imbalance: smote
    # inner_folds: 10                                       # as the paper, in twice the time
    learner: logistic
  svm: {<<: *recipe, learner: svm}
  mlp: {<<: *recipe, learner: mlp}
  rf: {<<: *recipe, learner: random_forest}
  adaboost: {<<: *recipe, learner: adaboost}
  xgboost: {<<: *recipe, learner: xgboost}
  lightgbm: {<<: *recipe, learner: lightgbm}
  catboost: {<<: *recipe, learner: catboost}

ensembles:
  velm: {method: weighted, of: [lr, xgboost, svm, catboost, mlp]}
  hard_vote: {method: hard, of: [lr, xgboost, svm, catboost, mlp]}    # the paper only discusses it

primary: velm
