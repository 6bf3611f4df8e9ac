FROM '../data/trial.csv' WHERE block <= {{ var('last_block') }}
