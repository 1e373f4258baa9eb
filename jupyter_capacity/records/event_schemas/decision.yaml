$id: https://events.jupyter.org/jupyter_capacity/decision/v1
version: '1'
title: Capacity decision
description: A kernel start, a Spark session or a wait for room was judged.
personal-data: true
type: object
required:
  - user
  - kernel_name
  - queue
  - partition
  - result
  - outcome
  - code
  - message
  - waited_seconds
  - moment
properties:
  user:
    type: [string, 'null']
    description: Who started the kernel, if that is known.
  kernel_name:
    type: string
    description: The kernelspec.
  queue:
    type: string
    description: The full path if the queue was found; empty for a start without a pick.
  partition:
    type: [string, 'null']
    description: Empty for the default partition; null if it was not worked out.
  result:
    enum: [allowed, warned, refused]
    description: What the policy made of the outcome.
  outcome:
    enum: [fits, partial, wait, never, unknown]
    description: What YARN was predicted to do.
  code:
    type: string
    description: The stable cause, such as over_threshold.
  message:
    type: string
    description: The cause, for a person.
  waited_seconds:
    type: number
    description: How long the start waited for room.
  moment:
    enum: [start, session, wait]
    description: A kernel's start, a Spark session being built, or wait_for_room.
  account:
    type: [string, 'null']
    description: The user in YARN. With the JupyterHub service, `user` is the Hub's name for them.
  fullest_percent:
    type: [number, 'null']
    description: The figure that the threshold was held against, if there was one.
  id:
    type: string
    description: Names the decision.
