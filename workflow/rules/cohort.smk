rule write_cohort:
    localrule: True
    input:
        study.begin,
    output:
        "results/cohort.csv",
    params:
        spec=specs.table("write_table", plan.cohort),
        table=Untracked(plan.cohort),
    log:
        "logs/write_cohort.log",
    script:
        "../scripts/write_table.py"


rule assign_patients:
    localrule: True
    input:
        study.begin,
    output:
        "results/{name}/patients.csv",
    params:
        spec=lambda w: specs.table("write_table", plan.patients[w.name]),
        table=lambda w: Untracked(plan.patients[w.name]),
    log:
        "logs/assign_patients/{name}.log",
    script:
        "../scripts/write_table.py"


rule write_features:
    localrule: True
    input:
        study.begin,
    output:
        rows="results/features/{table}.parquet",
        csv="results/features/{table}.csv",
    params:
        spec=lambda w: specs.table("write_features", plan.rows[w.table]),
        table=lambda w: Untracked(plan.rows[w.table]),
    log:
        "logs/write_features/{table}.log",
    script:
        "../scripts/write_features.py"
