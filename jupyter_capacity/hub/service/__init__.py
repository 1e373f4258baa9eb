"""Private. The JupyterHub service: one admission, policy and record for all of a Hub's servers."""
