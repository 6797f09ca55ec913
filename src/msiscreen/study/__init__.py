"""What a study is: config, patients, files, splits and what is stored between rules."""
