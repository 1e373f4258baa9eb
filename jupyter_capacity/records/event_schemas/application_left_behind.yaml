$id: https://events.jupyter.org/jupyter_capacity/application_left_behind/v1
version: '1'
title: Application left behind
description: A kernel ended, and an application of it could not be killed or looked for.
personal-data: true
type: object
required: [message]
properties:
  message:
    type: string
    description: What happened and the command to run, for a person.
