rule fit_learner:
    input:
        patients=PATIENTS,
        rows=lambda w: specs.rows_of(w.learner),
        second=lambda w: specs.second_rows_of(w.learner),
    output:
        directory("results/{target}/models/{learner}"),
    params:
        spec=lambda w: specs.fit(w.learner),
    log:
        "logs/fit_learner/{target}/{learner}.log",
    threads: lambda w: specs.learner_threads(CORES)
    script:
        "../scripts/fit_learner.py"


rule score_learner:
    input:
        patients=PATIENTS,
        rows=lambda w: specs.rows_of(w.learner),
        fits=rules.fit_learner.output[0],
    output:
        "results/{target}/scores/{learner}.csv",
        apparent="results/{target}/apparent/{learner}.csv",
    params:
        spec=spec_of("score_learner"),
    log:
        "logs/score_learner/{target}/{learner}.log",
    script:
        "../scripts/score_learner.py"
