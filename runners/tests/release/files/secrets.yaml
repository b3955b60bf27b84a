# Its secrets are made up.
vars: {token: none}
cases:
- {workload: command, run: ["true", "${token}"], env: {API_TOKEN: "${token}", DB_PASSWORD: FAKE two FAKE}}
- {workload: command, name: fails, run: [sh, -c, 'echo "refused $0"; exit 1', "${token}"]}
