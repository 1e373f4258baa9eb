$id: https://events.jupyter.org/jupyter_capacity/policy/v1
version: '1'
title: Capacity policy change
description: The policy file changed.
personal-data: true
type: object
required: [action, user, changed_keys, policy, problem]
properties:
  action:
    enum: [saved, restored, reloaded, rejected]
    description: >-
      saved and restored: written through this server. reloaded: written by an editor or another
      server, and noticed here. rejected: the file is broken.
  user:
    type: [string, 'null']
    description: Who saved or restored; otherwise null.
  changed_keys:
    type: array
    items: { type: string }
    description: The top-level keys whose values changed.
  policy:
    type: object
    description: The policy now in force, with the file's keys.
  problem:
    type: [string, 'null']
    description: Why the file was rejected.
