# Written by `make generate`. To change it, edit the routes and their Structs.
openapi: 3.1.0
info: {title: jupyter-capacity, version: '1', description: Every route is under the Jupyter server's base
    URL and needs its authentication. Later releases may add fields to any reply.}
security:
- token: []
paths:
  /capacity/v1/activity:
    get:
      summary: Who waits for room, and who holds a reservation.
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Activity'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/activity/{id}:
    delete:
      summary: End a wait or a reservation. With the service, only an administrator may.
      description: A waiter is refused with `wait_ended`. A kernel that has started goes on running.
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      responses:
        '204': {description: No Content}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '404':
          description: Not Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/cell-functions:
    post:
      summary: Find the functions in a cell's source, which is not run.
      description: Is authorized, waits and is cancelled like a function check.
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/CellFunctions'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '404':
          description: Not Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '409':
          description: Conflict
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/CellTextInput'}
  /capacity/v1/connection:
    get:
      summary: The state of this server's or the service's connection to the cluster and its file.
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Connection'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/decisions:
    get:
      summary: The latest 200 decisions that match, newest first.
      description: With the service, an administrator gets everyone's, and anyone else their own.
      parameters:
      - name: filter
        in: query
        description: ''
        required: false
        schema: {$ref: '#/components/schemas/DecisionFilterInput'}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Decisions'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/decisions/csv:
    get:
      summary: Every decision that matches, as CSV. More than 100,000 is a 400.
      parameters:
      - name: filter
        in: query
        description: ''
        required: false
        schema: {$ref: '#/components/schemas/DecisionFilterInput'}
      responses:
        '200':
          description: OK
          content:
            text/csv:
              schema: {type: string}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/function-check-options:
    get:
      summary: The environments and serializers that a check can name.
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/CheckChoices'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/function-checks:
    post:
      summary: Check whether a function in a kernel can be shipped.
      description: Needs the right to execute on `kernels`. Waits up to ten minutes for a busy kernel.
        Closing the connection cancels the check.
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/FunctionReport'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '404':
          description: Not Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '409':
          description: Conflict
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/FunctionCheckInput'}
  /capacity/v1/function-checks/{id}:
    get:
      summary: Whether a check is still waiting for its kernel.
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/CheckProgress'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '404':
          description: Not Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
    delete:
      summary: Cancel a check, whose POST then replies 409.
      description: One that was waiting never runs. Of one that has begun, the target's process and the
        check's Spark jobs are ended. The kernel is not interrupted.
      parameters:
      - name: id
        in: path
        required: true
        schema: {type: string}
      responses:
        '204': {description: No Content}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '404':
          description: Not Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/holders:
    get:
      summary: The applications that hold a queue's memory on one partition.
      parameters:
      - name: place
        in: query
        description: ''
        required: false
        schema: {$ref: '#/components/schemas/HoldersQueryInput'}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Holders'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '404':
          description: Not Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/holders/{application}:
    delete:
      summary: Stop one of the caller's own applications, and answer once its room is free.
      description: A kernel whose Spark session it is keeps its variables, and can build another.
      parameters:
      - name: application
        in: path
        required: true
        schema: {type: string}
      responses:
        '204': {description: No Content}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '404':
          description: Not Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '409':
          description: Conflict
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/idle-holders:
    get:
      summary: The Spark applications that have had no job for the policy's `idle_minutes`.
      description: With the service, an administrator gets everyone's, and anyone else their own.
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/IdleHolders'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/kernels/{kernel_id}:
    get:
      summary: The pick that a running kernel was started with, and how full its queue is now.
      parameters:
      - name: kernel_id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/KernelPick'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '404':
          description: Not Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/kernels/{kernel_id}/activity:
    get:
      summary: What a kernel is running, to be named before it or its Spark session is stopped.
      parameters:
      - name: kernel_id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/KernelActivity'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '404':
          description: Not Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/kernels/{kernel_id}/applications:
    get:
      summary: The ten newest YARN applications that a running kernel submitted, and their problems.
      parameters:
      - name: kernel_id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Applications'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '404':
          description: Not Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/kernels/{kernel_id}/applications/{application}/jobs/{job}:
    delete:
      summary: Cancel one Spark job, if it still runs. The session and its cached data stay.
      parameters:
      - name: kernel_id
        in: path
        required: true
        schema: {type: string}
      - name: application
        in: path
        required: true
        schema: {type: string}
      - name: job
        in: path
        required: true
        schema: {type: string}
      responses:
        '204': {description: No Content}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '404':
          description: Not Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '409':
          description: Conflict
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/kernels/{kernel_id}/session:
    get:
      summary: The latest Spark session that a running kernel has built, judged again now.
      parameters:
      - name: kernel_id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/SessionStatus'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '404':
          description: Not Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
    post:
      summary: Withdraw a session that is `held`, `refused` or `submitted`, and change its next try.
      description: A cell that still waits for the session tries again by itself. Otherwise the state
        becomes `stopped`, and the change applies when the kernel next asks for the same session.
      parameters:
      - name: kernel_id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/SessionStatus'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '404':
          description: Not Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '409':
          description: Conflict
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/SessionChoiceInput'}
    delete:
      summary: Stop the session, unless a cell, job or stream is running. Python's variables stay.
      parameters:
      - name: kernel_id
        in: path
        required: true
        schema: {type: string}
      responses:
        '204': {description: No Content}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '404':
          description: Not Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '409':
          description: Conflict
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/kernels/{kernel_id}/warning:
    delete:
      summary: Dismiss the warning about a running kernel's start, in every page that shows it.
      parameters:
      - name: kernel_id
        in: path
        required: true
        schema: {type: string}
      responses:
        '204': {description: No Content}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '404':
          description: Not Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/policy:
    get:
      summary: The policy in force, with the file's keys. The last good one if the file is broken.
      responses:
        '200':
          description: OK
          headers:
            ETag:
              description: To send back in If-Match.
              schema: {type: string}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/PolicyDocument'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
    put:
      summary: Replace the policy. A key that is left out takes its default. Administrators only.
      description: 'After these errors the policy is unchanged: 400; 409 `policy_file_broken`, `policy_read_only`
        or `policy_not_saved`; 412 `policy_changed`; 428 `if_match_required`; 503 `policy_busy`; 507 `disk_full`.
        After a timeout or 503 `service_unavailable` it may still be saved; the history then has a version
        with this `save_id`.'
      parameters:
      - name: If-Match
        in: header
        description: The ETag that was read, or `*` for any.
        required: true
        schema: {type: string}
      - name: overwrite
        in: query
        description: Replace the file even though it is broken.
        required: false
        schema: {type: boolean}
      - name: save_id
        in: query
        description: Unique text, by which to find the save in the history.
        required: false
        schema: {type: string}
      responses:
        '200':
          description: OK
          headers:
            ETag:
              description: To send back in If-Match.
              schema: {type: string}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/PolicyDocument'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/PolicyFailure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '409':
          description: Conflict
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '412':
          description: Precondition Failed
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '428':
          description: Precondition Required
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '507':
          description: Insufficient Storage
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PolicyEditInput'}
  /capacity/v1/policy/history:
    get:
      summary: Versions of the policy, newest first.
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/History'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/policy/history/{version_id}/restore:
    post:
      summary: Put a version's text back. Administrators only, and it fails as a save does.
      parameters:
      - name: version_id
        in: path
        description: An id from the history.
        required: true
        schema: {type: integer}
      - name: If-Match
        in: header
        description: The ETag that was read, or `*` for any.
        required: true
        schema: {type: string}
      - name: overwrite
        in: query
        description: Replace the file even though it is broken.
        required: false
        schema: {type: boolean}
      - name: save_id
        in: query
        description: Unique text, by which to find the save in the history.
        required: false
        schema: {type: string}
      responses:
        '200':
          description: OK
          headers:
            ETag:
              description: To send back in If-Match.
              schema: {type: string}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/PolicyDocument'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/PolicyFailure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '404':
          description: Not Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '409':
          description: Conflict
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '412':
          description: Precondition Failed
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '428':
          description: Precondition Required
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '507':
          description: Insufficient Storage
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/policy/preview:
    post:
      summary: What a draft would do to a start without a size, beside the policy in force.
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Preview'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/PolicyFailure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PolicyDocumentInput'}
  /capacity/v1/policy/status:
    get:
      summary: Whether the caller can change the policy, and whether the file is broken.
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/PolicyStatus'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/queues:
    get:
      summary: A row per leaf queue and partition that it can use.
      description: Replies 200 whatever the state of the cluster; see `status`. Every row is judged with
        the size parameters, over what the site and the kernelspec set. Other parameters are ignored.
      parameters:
      - name: size
        in: query
        description: All but `queue` and `partition` count.
        required: false
        schema: {$ref: '#/components/schemas/RequestInput'}
      - name: window
        in: query
        description: Which rows to give.
        required: false
        schema: {$ref: '#/components/schemas/WindowQueryInput'}
      - name: kernel_name
        in: query
        description: Judge as for this kernelspec, whose environment may set sizes, a user or a threshold.
        required: false
        schema: {type: string}
      - name: replaces_kernel
        in: query
        description: The id of a kernel that the start would replace. What it holds counts as free.
        required: false
        schema: {type: string}
      - name: If-None-Match
        in: header
        description: Gives a 304 if only the age has changed.
        required: false
        schema: {type: string}
      responses:
        '200':
          description: OK
          headers:
            ETag:
              description: Of all but the age.
              schema: {type: string}
            Capacity-Age:
              description: As `age_seconds`; absent if that is null.
              schema: {type: number}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Queues'}
        '304':
          description: Not Modified
          headers:
            ETag:
              description: Of all but the age.
              schema: {type: string}
            Capacity-Age:
              description: As `age_seconds`; absent if that is null.
              schema: {type: number}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/sample-choices:
    post:
      summary: List the kernel's DataFrames and RDDs, on which a function could be tried.
      description: It runs no Spark job. Is authorized, waits and is cancelled like a function check.
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/SampleChoices'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '404':
          description: Not Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '409':
          description: Conflict
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/SampleQuestionInput'}
  /capacity/v1/spark-submit:
    post:
      summary: Read a pasted spark-submit command, which is never run.
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/CommandReading'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PastedCommandInput'}
  /capacity/v1/starts:
    post:
      summary: Ask the gate about a kernel start, before making a notebook or a session for it.
      description: The wait lasts as long as the start itself would wait. Poll it until it is `ready`,
        and then start the kernel with its `wait_id`. One that is `refused`, or is ended while still `waiting`,
        is recorded as a refusal. A start without a pick gets a 204, or a 409.
      responses:
        '201':
          description: Created
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Wait'}
        '204': {description: No Content}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '409':
          description: Conflict
          headers:
            Retry-After:
              description: From Jupyter's routes, if waiting may help.
              schema: {type: integer}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Refusal'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PlannedStartInput'}
  /capacity/v1/usage:
    get:
      summary: How full a queue has been on one partition, with its threshold and its refusals.
      parameters:
      - name: place
        in: query
        description: ''
        required: false
        schema: {$ref: '#/components/schemas/UsageQueryInput'}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Usage'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /capacity/v1/verdicts:
    post:
      summary: Judge a request. Reserves nothing, records nothing and never waits for room.
      parameters:
      - name: kernel_name
        in: query
        description: Judge as for this kernelspec, whose environment may set sizes, a user or a threshold.
        required: false
        schema: {type: string}
      - name: replaces_kernel
        in: query
        description: The id of a kernel that the start would replace. What it holds counts as free.
        required: false
        schema: {type: string}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Verdict'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [queue]
              $ref: '#/components/schemas/RequestInput'
  /capacity/v1/waits:
    post:
      summary: Join the line for a queue and partition ("Start when free").
      description: Poll the wait until it is `ready`, then start the kernel with the same request plus
        `wait_id`. A wait that is not polled for 20 seconds is dropped.
      parameters:
      - name: kernel_name
        in: query
        description: Judge as for this kernelspec, whose environment may set sizes, a user or a threshold.
        required: false
        schema: {type: string}
      - name: replaces_kernel
        in: query
        description: The id of a kernel that the start would replace. What it holds counts as free.
        required: false
        schema: {type: string}
      responses:
        '201':
          description: Created
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Wait'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [queue]
              $ref: '#/components/schemas/RequestInput'
  /capacity/v1/waits/{wait_id}:
    get:
      summary: Poll a wait, which keeps it alive.
      parameters:
      - name: wait_id
        in: path
        required: true
        schema: {type: string}
      - name: hold
        in: query
        description: While the wait lasts, delay the reply by about a second, for a client without a timer.
        required: false
        schema: {type: boolean}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Wait'}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '404':
          description: Not Found
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
    delete:
      summary: End a wait, if it has not ended, and give back any room that it holds.
      parameters:
      - name: wait_id
        in: path
        required: true
        schema: {type: string}
      responses:
        '204': {description: No Content}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '403':
          description: Forbidden
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
  /api/kernels:
    post:
      summary: Jupyter's own route, with the request in `capacity`.
      responses:
        '201': {description: Created}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '409':
          description: Conflict
          headers:
            Retry-After:
              description: From Jupyter's routes, if waiting may help.
              schema: {type: integer}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Refusal'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/KernelStartInput'}
  /api/sessions:
    post:
      summary: Jupyter's own route, with the request in `kernel.capacity`.
      responses:
        '201': {description: Created}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '409':
          description: Conflict
          headers:
            Retry-After:
              description: From Jupyter's routes, if waiting may help.
              schema: {type: integer}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Refusal'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/SessionInput'}
  /api/sessions/{session_id}:
    patch:
      summary: Jupyter's own route, where a refusal keeps the old kernel.
      parameters:
      - name: session_id
        in: path
        required: true
        schema: {type: string}
      responses:
        '200': {description: OK}
        '400':
          description: Bad Request
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
        '409':
          description: Conflict
          headers:
            Retry-After:
              description: From Jupyter's routes, if waiting may help.
              schema: {type: integer}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Refusal'}
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Failure'}
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/SessionInput'}
components:
  securitySchemes:
    token: {type: apiKey, in: header, name: Authorization}
  schemas:
    Activity:
      type: object
      properties:
        waits:
          type: array
          items: {$ref: '#/components/schemas/ActivityEntry'}
          description: In order of arrival.
        reservations:
          type: array
          items: {$ref: '#/components/schemas/ActivityEntry'}
          description: With the room that is held for a waiter whose turn has come.
      required: [waits, reservations]
    ActivityEntry:
      description: A wait or a reservation.
      type: object
      properties:
        id:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: For ending it. Null unless the caller may.
        user:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: Null if it is not known, or is not the caller's to know.
        queue: {type: string}
        partition: {type: string}
        memory_mib: {type: integer, description: 'What a wait asks for, or what a reservation counts as.'}
        age_seconds: {type: number}
        seconds_left:
          anyOf:
          - {type: number}
          - {type: 'null'}
          description: Until it ends by itself; null for a wait without a time limit.
        position: {type: integer, description: 'A wait''s place in line, from 1.'}
        reason:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: Why it waits. Null unless the caller may end it.
        is_turn: {type: boolean, description: The reservation is for a waiter whose kernel has not started
            yet.}
      required: [id, user, queue, partition, memory_mib, age_seconds, seconds_left, position, reason,
        is_turn]
    Advice:
      type: object
      properties:
        code: {type: string}
        message: {type: string}
      required: [code, message]
    Alternative:
      description: A place where the same request would start now.
      type: object
      properties:
        queue: {type: string}
        partition: {type: string}
        free_memory_mib:
          anyOf:
          - {type: integer}
          - {type: 'null'}
        preemption:
          enum: [borrowed, guaranteed, protected, unknown]
        executors_now:
          anyOf:
          - {type: integer}
          - {type: 'null'}
          description: Set where only that many of the executors would start.
      required: [queue, partition, free_memory_mib, preemption, executors_now]
    Amount:
      description: Memory, cores and GPUs.
      type: object
      properties:
        memory_mib: {type: integer}
        vcores: {type: integer}
        gpus: {type: integer}
      required: [memory_mib, vcores, gpus]
    Applications:
      type: object
      properties:
        applications:
          type: array
          items: {$ref: '#/components/schemas/KernelApplication'}
          description: Empty for a kernel without a pick or a session, and when `error` is set.
        error:
          anyOf:
          - {$ref: '#/components/schemas/Failure'}
          - {type: 'null'}
      required: [applications, error]
    CapacityInput:
      description: A pick. It needs `queue`, unless it has only `wait_id` and the kernelspec names a queue.
      type: object
      properties:
        queue: {description: full path or short name, type: string, maxLength: 512, default: ''}
        partition:
          description: node label; "" is the default partition, absent the queue's own
          anyOf:
          - {type: string, maxLength: 512}
          - {type: 'null'}
          default: null
        executors:
          description: how many executors to start with
          anyOf:
          - {type: integer, minimum: 0, maximum: 1000000}
          - {type: 'null'}
          default: null
        executor_memory:
          description: heap of each executor, such as 8g
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        executor_cores:
          description: cores of each executor
          anyOf:
          - {type: integer, minimum: 1, maximum: 1000000}
          - {type: 'null'}
          default: null
        executor_gpus:
          description: GPUs of each executor
          anyOf:
          - {type: integer, minimum: 0, maximum: 1000000}
          - {type: 'null'}
          default: null
        driver_memory:
          description: heap of the driver
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        deploy_mode:
          description: client (the driver runs outside YARN) or cluster
          anyOf:
          - enum: [client, cluster]
          - {type: 'null'}
          default: null
        executor_memory_overhead:
          description: memory beside the heap
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        executor_memory_overhead_factor:
          description: overhead over heap
          anyOf:
          - {type: number, minimum: 0.001, maximum: 100}
          - {type: 'null'}
          default: null
        executor_pyspark_memory:
          description: memory for Python workers
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        executor_offheap_memory:
          description: Spark's off-heap memory
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        driver_cores:
          description: cores of the driver, in cluster mode
          anyOf:
          - {type: integer, minimum: 1, maximum: 1000000}
          - {type: 'null'}
          default: null
        driver_gpus:
          description: GPUs of the driver
          anyOf:
          - {type: integer, minimum: 0, maximum: 1000000}
          - {type: 'null'}
          default: null
        driver_memory_overhead:
          description: memory beside the heap
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        driver_memory_overhead_factor:
          description: overhead over heap
          anyOf:
          - {type: number, minimum: 0.001, maximum: 100}
          - {type: 'null'}
          default: null
        am_memory:
          description: heap of the ApplicationMaster, in client mode
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        am_memory_overhead:
          description: memory beside the heap
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        am_cores:
          description: cores of the ApplicationMaster, in client mode
          anyOf:
          - {type: integer, minimum: 1, maximum: 1000000}
          - {type: 'null'}
          default: null
        unmanaged_am:
          description: true if the ApplicationMaster takes no container, in client mode
          anyOf:
          - {type: boolean}
          - {type: 'null'}
          default: null
        dynamic_allocation:
          description: true if Spark varies the executors
          anyOf:
          - {type: boolean}
          - {type: 'null'}
          default: null
        min_executors:
          description: fewest executors under dynamic allocation
          anyOf:
          - {type: integer, minimum: 0, maximum: 1000000}
          - {type: 'null'}
          default: null
        max_executors:
          description: most under dynamic allocation
          anyOf:
          - {type: integer, minimum: 1, maximum: 2147483648}
          - {type: 'null'}
          default: null
        task_cores:
          description: cores that each task takes
          anyOf:
          - {type: number, minimum: 0.001, maximum: 1000000}
          - {type: 'null'}
          default: null
        am_partition:
          description: node label of the ApplicationMaster, if not the executors'
          anyOf:
          - {type: string, maxLength: 512}
          - {type: 'null'}
          default: null
        unread:
          description: fields whose size is not known, or `options`, with commas between
          anyOf:
          - {type: string, maxLength: 512}
          - {type: 'null'}
          default: null
        python:
          description: false if the job runs no Python
          anyOf:
          - {type: boolean}
          - {type: 'null'}
          default: null
        input_size:
          description: how much data the job reads, for advice
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        data_partitions:
          description: how many partitions the data is split into, for advice
          anyOf:
          - {type: integer, minimum: 1, maximum: 2147483648}
          - {type: 'null'}
          default: null
        data_partitions_setting:
          description: the setting or argument that gives that count
          anyOf:
          - {type: string, maxLength: 512}
          - {type: 'null'}
          default: null
        wait_id:
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
          description: The wait whose turn this start takes.
      required: []
      additionalProperties: false
    CellFunctions:
      type: object
      properties:
        functions:
          type: array
          items: {type: string}
          description: Expressions to check, the likeliest first.
      required: [functions]
    CellTextInput:
      type: object
      properties:
        source: {type: string, default: ''}
        cursor:
          anyOf:
          - {type: integer}
          - {type: 'null'}
          default: null
          description: An offset in code points.
        kernel_id: {type: string}
        id:
          anyOf:
          - {type: string, pattern: '^[A-Za-z0-9_-]{1,64}$(?!\n)'}
          - {type: 'null'}
          default: null
          description: Chosen by the client, to follow or cancel the request while it is under way.
      required: [kernel_id]
    CheckChoices:
      description: Without a Spark session or an engine's wrapper, the first of each is the default.
      type: object
      properties:
        environments:
          type: array
          items: {type: string}
        serializers:
          type: array
          items: {type: string}
      required: [environments, serializers]
    CheckProgress:
      type: object
      properties:
        state:
          enum: [running, waiting]
      required: [state]
    CommandReading:
      type: object
      properties:
        request: {$ref: '#/components/schemas/Request', description: 'The fields that the command sets,
            over the site''s defaults; `queue` may be absent.'}
        notes:
          type: array
          items: {$ref: '#/components/schemas/Advice'}
          description: What could not be learnt from the command.
      required: [request, notes]
    Connection:
      description: Times are seconds since the epoch.
      type: object
      properties:
        status:
          enum: [fresh, not_configured, stale, unavailable]
        resource_manager:
          anyOf:
          - {type: string}
          - {type: 'null'}
        version:
          anyOf:
          - {type: string}
          - {type: 'null'}
        scheduler:
          anyOf:
          - {type: string}
          - {type: 'null'}
        simulated: {type: boolean}
        last_read_at:
          anyOf:
          - {type: number}
          - {type: 'null'}
        last_error:
          anyOf:
          - {type: string}
          - {type: 'null'}
        last_error_at:
          anyOf:
          - {type: number}
          - {type: 'null'}
        last_error_code:
          anyOf:
          - {type: string}
          - {type: 'null'}
        state_problem:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: Why the state file cannot be used, and where the records are meanwhile.
        state_loss:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: Which records were lost, as with a deleted state file. A restart clears it.
      required: [status, resource_manager, version, scheduler, simulated, last_read_at, last_error, last_error_at,
        last_error_code, state_problem, state_loss]
    Decision:
      type: object
      properties:
        when: {type: number, description: Seconds since the epoch.}
        user:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: With the service, the Hub's name for them; otherwise as `account`.
        kernel_name: {type: string}
        queue: {type: string}
        partition:
          anyOf:
          - {type: string}
          - {type: 'null'}
        result:
          enum: [allowed, refused, warned]
        outcome:
          enum: [fits, never, partial, unknown, wait]
        code: {type: string}
        message: {type: string}
        waited_seconds: {type: number}
        moment:
          enum: [session, start, wait]
          description: A kernel's start, a Spark session being built, or `wait_for_room`.
        account:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: The user in YARN.
        fullest_percent:
          anyOf:
          - {type: number}
          - {type: 'null'}
          description: The figure that the threshold was held against; null if there was none.
        id: {type: string}
      required: [when, user, kernel_name, queue, partition, result, outcome, code, message, waited_seconds,
        moment, account, fullest_percent, id]
    DecisionFilterInput:
      type: object
      properties:
        user:
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        queue:
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
          description: Its full path, or any ending of that after a dot.
        code:
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        result:
          anyOf:
          - enum: [allowed, refused, warned]
          - {type: 'null'}
          default: null
        since:
          anyOf:
          - {type: number, minimum: 0}
          - {type: 'null'}
          default: null
          description: Seconds since the epoch.
        until:
          anyOf:
          - {type: number, minimum: 0}
          - {type: 'null'}
          default: null
      required: []
    Decisions:
      type: object
      properties:
        decisions:
          type: array
          items: {$ref: '#/components/schemas/Decision'}
        scope:
          enum: [everyone, own, server]
          description: 'Whose they are: this server''s or, with the service, the caller''s or the whole
            Hub''s.'
      required: [decisions, scope]
    Failure:
      type: object
      properties:
        message: {type: string}
        code: {type: string}
        field: {type: string, description: The field at fault.}
      required: [message, code]
    FunctionCheckInput:
      type: object
      properties:
        expression: {type: string, maxLength: 10000}
        environment:
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
          description: A configured name, never a path. By default, a live Spark session's workers, or
            `kernel`.
        serializer:
          anyOf:
          - enum: [cloudpickle, pyspark, dill, ray]
            type: string
          - {type: 'null'}
          default: null
          description: By default, the engine's own, or `cloudpickle`.
        run: {type: boolean, default: false}
        provided:
          type: array
          items: {type: string}
          default: []
        args:
          anyOf:
          - {type: string, maxLength: 10000}
          - {type: array}
          - {type: 'null'}
          default: null
          description: 'The arguments of one call: values, or Python that the kernel evaluates.'
        sample:
          anyOf:
          - {type: string, maxLength: 10000}
          - {type: array}
          - {type: 'null'}
          default: null
          description: Rows to call it on, or Python that gives rows, a DataFrame or an RDD.
        by:
          anyOf:
          - enum: [row, columns, partition, series, frame, frames]
            type: string
          - {type: 'null'}
          default: null
          description: How a plain function gets the sample. By default, as the cells or its parameters
            suggest.
        source: {type: string, default: '', description: The cell that the function was chosen in. The
            kernel's must be the one that it defines.}
        other_sources:
          type: array
          items: {type: string}
          maxItems: 50
          default: []
          description: Further cells that may hand the function to an engine. None of them is run.
        kernel_id: {type: string}
        id:
          anyOf:
          - {type: string, pattern: '^[A-Za-z0-9_-]{1,64}$(?!\n)'}
          - {type: 'null'}
          default: null
          description: Chosen by the client, to follow or cancel the request while it is under way.
      required: [expression, kernel_id]
    FunctionFinding:
      type: object
      properties:
        path: {type: string}
        message: {type: string, description: Code stands between backticks.}
        fix: {type: string}
        traceback:
          anyOf:
          - {type: string}
          - {type: 'null'}
      required: [path, message, fix, traceback]
    FunctionReport:
      type: object
      properties:
        ok: {type: boolean}
        summary: {type: string}
        function: {type: string}
        stage:
          enum: [call, dump, load, ok]
        problems:
          type: array
          items: {$ref: '#/components/schemas/FunctionFinding'}
        warnings:
          type: array
          items: {$ref: '#/components/schemas/FunctionFinding'}
        size_bytes: {type: integer}
        serializer:
          enum: [cloudpickle, pyspark, dill, ray]
          type: string
        environment: {type: string}
        python:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: The target's interpreter; null when the dump failed.
        python_version:
          anyOf:
          - {type: string}
          - {type: 'null'}
        called: {type: boolean}
        call_ending:
          anyOf:
          - enum: [failed, finished, stopped, unfit]
          - {type: 'null'}
          description: '`stopped` is at a stand-in or a limit, and `unfit` a result that Spark cannot
            use.'
        call_summary:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: How the sample was given to the function.
        rows: {type: integer, description: How many of the sample's rows the function got through.}
      required: [ok, summary, function, stage, problems, warnings, size_bytes, serializer, environment,
        python, python_version, called, call_ending, call_summary, rows]
    History:
      type: object
      properties:
        versions:
          type: array
          items: {$ref: '#/components/schemas/PolicyVersion'}
      required: [versions]
    Holder:
      type: object
      properties:
        application: {type: string}
        user:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: Null, like `name`, where it is not the caller's to know.
        name:
          anyOf:
          - {type: string}
          - {type: 'null'}
        memory_mib:
          anyOf:
          - {type: integer}
          - {type: 'null'}
          description: On this partition. Null, like `age_seconds`, where the cluster hides it.
        age_seconds:
          anyOf:
          - {type: number}
          - {type: 'null'}
        mine: {type: boolean}
        queue: {type: string}
        kernel_id:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: The running kernel on this server that submitted it.
        notebook:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: The path of that kernel's notebook or console.
      required: [application, user, name, memory_mib, age_seconds, mine, queue, kernel_id, notebook]
    Holders:
      type: object
      properties:
        holders:
          type: array
          items: {$ref: '#/components/schemas/Holder'}
          description: 'Largest first: the 50 largest of the caller''s own, and the 50 largest of the
            others.'
        queue: {type: string}
        partition: {type: string}
        used_mib: {type: integer, description: 'It includes the reservations, and the applications that
            are not listed.'}
        cap_mib:
          anyOf:
          - {type: integer}
          - {type: 'null'}
        reservations:
          type: array
          items: {$ref: '#/components/schemas/ActivityEntry'}
          description: 'Room that is held for starts that the cluster does not show yet: the 50 largest.'
      required: [holders, queue, partition, used_mib, cap_mib, reservations]
    HoldersQueryInput:
      type: object
      properties:
        queue: {type: string, maxLength: 512, description: 'A parent has the holders of all its children,
            so `root` is the whole partition.'}
        partition: {type: string, maxLength: 512, default: '', description: 'Left out, it is the queue''s
            default label. Empty, it is the default partition.'}
      required: [queue]
    IdleHolder:
      type: object
      properties:
        application: {type: string}
        user:
          anyOf:
          - {type: string}
          - {type: 'null'}
        name:
          anyOf:
          - {type: string}
          - {type: 'null'}
        queue: {type: string}
        partition: {type: string}
        memory_mib:
          anyOf:
          - {type: integer}
          - {type: 'null'}
          description: Null where the cluster hides it.
        idle_seconds: {type: number}
      required: [application, user, name, queue, partition, memory_mib, idle_seconds]
    IdleHolders:
      type: object
      properties:
        holders:
          type: array
          items: {$ref: '#/components/schemas/IdleHolder'}
          description: Largest first.
        unknown: {type: integer, description: 'How many Spark applications are old enough to be idle,
            and have not answered.'}
      required: [holders, unknown]
    KernelActivity:
      type: object
      properties:
        busy: {type: boolean, description: A cell is running. Its kernel cannot be asked for `jobs` then.}
        jobs:
          type: array
          items: {type: string}
          description: The Spark jobs and streaming queries that run in the background, in words.
      required: [busy, jobs]
    KernelApplication:
      type: object
      properties:
        id: {type: string}
        name: {type: string}
        queue: {type: string}
        state: {type: string, description: YARN's own.}
        url:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: http or https, without credentials.
        status:
          enum: [Failed, Finished, Killed, Running, Starting, Waiting]
        problems:
          type: array
          items: {$ref: '#/components/schemas/Problem'}
        blind_spot:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: Why its stages cannot be watched, so that no problem of theirs would be found.
        before_restart: {type: boolean, description: 'It is from before the kernel''s latest restart,
            and does not go on by itself.'}
      required: [id, name, queue, state, url, status, problems, blind_spot, before_restart]
    KernelData:
      type: object
      properties:
        name: {type: string}
        kind:
          enum: [pandas, rdd, spark]
        columns:
          type: array
          items: {type: string}
      required: [name, kind, columns]
    KernelPick:
      description: For a kernel without a pick or a session, `request` to `session` are null.
      type: object
      properties:
        kernel_id: {type: string}
        request:
          required: [queue]
          anyOf:
          - {$ref: '#/components/schemas/Request'}
          - {type: 'null'}
        verdict:
          anyOf:
          - {$ref: '#/components/schemas/Verdict'}
          - {type: 'null'}
          description: As it was at the start.
        tag:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: The tag on this kernel's YARN applications.
        status:
          anyOf:
          - enum: [fresh, not_configured, stale, unavailable]
          - {type: 'null'}
        row:
          anyOf:
          - {$ref: '#/components/schemas/Row'}
          - {type: 'null'}
          description: 'The queue now: its session''s if it has one, else its pick''s. Null without figures.'
        session:
          anyOf:
          - {$ref: '#/components/schemas/SessionStatus'}
          - {type: 'null'}
          description: The latest Spark session that it has submitted since it last started.
        warning:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: What to tell its user about the start, until they dismiss it or its outage is over.
        note_ids:
          type: array
          items: {type: string}
          description: 'While a cell has a note about a session that is not yet running: that session''s
            id, and those that it replaces.'
      required: [kernel_id, request, verdict, tag, status, row, session, warning, note_ids]
    KernelStartInput:
      type: object
      properties:
        name:
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        capacity:
          anyOf:
          - {$ref: '#/components/schemas/CapacityInput'}
          - {type: 'null'}
          default: null
      required: []
    LevelAbove:
      type: object
      properties:
        level:
          enum: [parent, partition]
        used_percent: {type: number}
      required: [level, used_percent]
    PastWeek:
      type: object
      properties:
        starts: {type: integer, description: 'Kernel starts with a pick, and waits for room.'}
        refused: {type: integer, description: 'Those that were refused, for any cause.'}
        over_draft_threshold: {type: integer, description: Those that the draft's thresholds would have
            refused.}
        newly_refused: {type: integer, description: Those of `over_draft_threshold` that went ahead.}
      required: [starts, refused, over_draft_threshold, newly_refused]
    PastedCommandInput:
      type: object
      properties:
        command:
          anyOf:
          - {type: string}
          - type: array
            items: {type: string}
          description: Shell text, words that a shell has already split, a kernel.json, a Livy body or
            a step.
      required: [command]
    PlannedStartInput:
      type: object
      properties:
        name:
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
          description: The kernelspec; by default the server's.
        capacity:
          required: [queue]
          anyOf:
          - {$ref: '#/components/schemas/RequestInput'}
          - {type: 'null'}
          default: null
        replaces_kernel:
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
          description: The id of a kernel that this one would replace. What it holds counts as free.
      required: []
    PolicyDocument:
      description: The site's policy, with the keys of its file.
      type: object
      properties:
        version:
          description: the file's format
          enum: [1]
        mode:
          description: 'on an objection: refuse, start and show it, or start silently'
          enum: [enforce, 'off', warn]
        threshold_percent: {description: 'object when the queue, an ancestor or the partition is fuller',
          type: number, minimum: 0, maximum: 100}
        wait_seconds: {description: how long a start waits for room, type: number, minimum: 0, maximum: 3600}
        when_unknown:
          description: when the cluster is unreachable or has no such queue
          enum: [allow, refuse]
        when_borrowed:
          description: when the job would run beyond its queue's guarantee
          enum: [allow, refuse, warn]
        hidden: {description: true leaves the queue out of the picker, type: boolean}
        note: {description: text shown with refusals, type: string, maxLength: 2000}
        contact_url: {description: 'https, http or mailto link shown with refusals', type: string, maxLength: 2000}
        at_session:
          description: 'when a Spark session is built: explain, apply mode, or say nothing'
          enum: [enforce, 'off', warn]
        idle_minutes: {description: a Spark session is idle after this long without a job, type: number,
          minimum: 0, maximum: 10080}
        when_idle:
          description: 'tell its user: if others need the room, always, or never'
          enum: [always, if_needed, 'off']
        default_queue: {description: selected until a user picks another, type: string, maxLength: 500}
        require_pick:
          description: globs of kernelspec names that may not start without a pick
          type: array
          items: {type: string, maxLength: 500}
          maxItems: 500
        rules:
          description: for each key, the last matching rule that sets it wins
          type: array
          items: {$ref: '#/components/schemas/RuleDocument'}
          maxItems: 500
      required: [version, mode, threshold_percent, wait_seconds, when_unknown, when_borrowed, hidden,
        note, contact_url, at_session, idle_minutes, when_idle, default_queue, require_pick, rules]
    PolicyDocumentInput:
      description: The site's policy, with the keys of its file.
      type: object
      properties:
        version:
          description: the file's format
          enum: [1]
          default: 1
        mode:
          description: 'on an objection: refuse, start and show it, or start silently'
          enum: [enforce, 'off', warn]
          default: enforce
        threshold_percent: {description: 'object when the queue, an ancestor or the partition is fuller',
          type: number, minimum: 0, maximum: 100, default: 95}
        wait_seconds: {description: how long a start waits for room, type: number, minimum: 0, maximum: 3600,
          default: 6}
        when_unknown:
          description: when the cluster is unreachable or has no such queue
          enum: [allow, refuse]
          default: allow
        when_borrowed:
          description: when the job would run beyond its queue's guarantee
          enum: [allow, refuse, warn]
          default: warn
        hidden: {description: true leaves the queue out of the picker, type: boolean, default: false}
        note: {description: text shown with refusals, type: string, maxLength: 2000, default: ''}
        contact_url: {description: 'https, http or mailto link shown with refusals', type: string, maxLength: 2000,
          default: ''}
        at_session:
          description: 'when a Spark session is built: explain, apply mode, or say nothing'
          enum: [enforce, 'off', warn]
          default: warn
        idle_minutes: {description: a Spark session is idle after this long without a job, type: number,
          minimum: 0, maximum: 10080, default: 30}
        when_idle:
          description: 'tell its user: if others need the room, always, or never'
          enum: [always, if_needed, 'off']
          default: if_needed
        default_queue: {description: selected until a user picks another, type: string, maxLength: 500,
          default: ''}
        require_pick:
          description: globs of kernelspec names that may not start without a pick
          type: array
          items: {type: string, maxLength: 500}
          maxItems: 500
          default: []
        rules:
          description: for each key, the last matching rule that sets it wins
          type: array
          items: {$ref: '#/components/schemas/RuleDocumentInput'}
          maxItems: 500
          default: []
      required: []
      additionalProperties: false
    PolicyEditInput:
      description: A policy to save, with the keys of its file.
      type: object
      properties:
        version:
          description: the file's format
          enum: [1]
          default: 1
        mode:
          description: 'on an objection: refuse, start and show it, or start silently'
          enum: [enforce, 'off', warn]
          default: enforce
        threshold_percent: {description: 'object when the queue, an ancestor or the partition is fuller',
          type: number, minimum: 0, maximum: 100, default: 95}
        wait_seconds: {description: how long a start waits for room, type: number, minimum: 0, maximum: 3600,
          default: 6}
        when_unknown:
          description: when the cluster is unreachable or has no such queue
          enum: [allow, refuse]
          default: allow
        when_borrowed:
          description: when the job would run beyond its queue's guarantee
          enum: [allow, refuse, warn]
          default: warn
        hidden: {description: true leaves the queue out of the picker, type: boolean, default: false}
        note: {description: text shown with refusals, type: string, maxLength: 2000, default: ''}
        contact_url: {description: 'https, http or mailto link shown with refusals', type: string, maxLength: 2000,
          default: ''}
        at_session:
          description: 'when a Spark session is built: explain, apply mode, or say nothing'
          enum: [enforce, 'off', warn]
          default: warn
        idle_minutes: {description: a Spark session is idle after this long without a job, type: number,
          minimum: 0, maximum: 10080, default: 30}
        when_idle:
          description: 'tell its user: if others need the room, always, or never'
          enum: [always, if_needed, 'off']
          default: if_needed
        default_queue: {description: selected until a user picks another, type: string, maxLength: 500,
          default: ''}
        require_pick:
          description: globs of kernelspec names that may not start without a pick
          type: array
          items: {type: string, maxLength: 500}
          maxItems: 500
          default: []
        rules:
          description: for each key, the last matching rule that sets it wins
          type: array
          items: {$ref: '#/components/schemas/RuleDocumentInput'}
          maxItems: 500
          default: []
        rule_origins:
          anyOf:
          - type: array
            items:
              anyOf:
              - {type: integer}
              - {type: 'null'}
          - {type: 'null'}
          default: null
          description: For each rule, its index in the policy that was read, or null if new. Comments
            follow it.
      required: []
      additionalProperties: false
    PolicyEffect:
      type: object
      properties:
        result:
          enum: [allowed, refused, warned]
        status: {type: string}
        hidden: {type: boolean}
      required: [result, status, hidden]
    PolicyFailure:
      type: object
      properties:
        message: {type: string}
        code: {type: string}
        field:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: Such as `rules.0.mode`.
        faults:
          type: object
          additionalProperties: {type: string}
          description: A message for each field at fault.
      required: [message, code]
    PolicyStatus:
      type: object
      properties:
        file: {type: string}
        may_change: {type: boolean, description: The caller is an administrator.}
        read_only_reason:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: Why a save would fail, for lack of rights or of file permissions.
        problem:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: What is wrong with the file, where, and what is in force instead.
      required: [file, may_change, read_only_reason, problem]
    PolicyVersion:
      type: object
      properties:
        id: {type: integer}
        when: {type: number}
        user:
          anyOf:
          - {type: string}
          - {type: 'null'}
        action:
          enum: [found, restored, saved]
          description: '`found`: what the file held, when that was not written through a server.'
        text: {type: string}
        rule_origins:
          anyOf:
          - type: array
            items:
              anyOf:
              - {type: integer}
              - {type: 'null'}
          - {type: 'null'}
          description: For each rule, its index in the version before, or null if new. Null if not known.
        save_id:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: What the request that wrote it called itself.
        policy:
          anyOf:
          - {$ref: '#/components/schemas/PolicyDocument'}
          - {type: 'null'}
          description: Null if the text is broken.
      required: [id, when, user, action, text, rule_origins, save_id, policy]
    Preview:
      type: object
      properties:
        status:
          enum: [fresh, not_configured, stale, unavailable]
        rows:
          type: array
          items: {$ref: '#/components/schemas/PreviewRow'}
          description: One per leaf queue and partition, hidden ones included.
        unmatched_rules:
          type: array
          items: {type: integer}
          description: Indexes of the rules that match no row.
        default_queue_problem:
          anyOf:
          - {type: string}
          - {type: 'null'}
        past_week:
          anyOf:
          - {$ref: '#/components/schemas/PastWeek'}
          - {type: 'null'}
          description: With the service, only for an administrator.
        unmatched_kernels:
          type: array
          items: {type: string}
          description: The entries of `require_pick` that match none of this server's kernelspecs.
      required: [status, rows, unmatched_rules, default_queue_problem, past_week, unmatched_kernels]
    PreviewRow:
      type: object
      properties:
        queue: {type: string}
        partition: {type: string}
        used_percent:
          anyOf:
          - {type: number}
          - {type: 'null'}
        today: {$ref: '#/components/schemas/PolicyEffect', description: Under the policy in force.}
        draft: {$ref: '#/components/schemas/PolicyEffect'}
      required: [queue, partition, used_percent, today, draft]
    Problem:
      type: object
      properties:
        code: {type: string}
        message: {type: string}
        fix: {type: string, description: Python that mends it. A line that begins with a dot belongs on
            the session's builder.}
        url:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: The stage's page in Spark's UI.
        job:
          anyOf:
          - {type: integer}
          - {type: 'null'}
          description: The running Spark job that it holds up.
        tasks:
          anyOf:
          - {$ref: '#/components/schemas/TaskSizes'}
          - {type: 'null'}
      required: [code, message, fix, url, job, tasks]
    Queues:
      type: object
      properties:
        age_seconds:
          anyOf:
          - {type: number}
          - {type: 'null'}
          description: Since the figures were read. It is not part of the ETag.
        status:
          enum: [fresh, not_configured, stale, unavailable]
          description: '`stale`: the last read failed, and these are earlier figures. `unavailable`: none
            yet.'
        message: {type: string, description: What is wrong and what to do; empty when all is well.}
        simulated: {type: boolean}
        scheduler:
          anyOf:
          - {type: string}
          - {type: 'null'}
        default_queue:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: The policy's default queue, as a full path where it was found.
        require_pick:
          type: array
          items: {type: string}
          description: Globs of the kernelspecs that may not start without a pick.
        note: {type: string}
        contact_url: {type: string}
        footprint:
          anyOf:
          - {$ref: '#/components/schemas/Amount'}
          - {type: 'null'}
          description: Null without a size.
        advice:
          type: array
          items: {$ref: '#/components/schemas/Advice'}
        settings:
          type: array
          items: {$ref: '#/components/schemas/Setting'}
          description: The Spark settings behind the size that each row is judged with.
        unread:
          type: array
          items: {type: string}
          description: What may change the size and could not be read; see the request field.
        queues:
          type: array
          items: {$ref: '#/components/schemas/Row'}
        window: {$ref: '#/components/schemas/Window', description: Only with a `limit`.}
      required: [age_seconds, status, message, simulated, scheduler, default_queue, require_pick, note,
        contact_url, footprint, advice, settings, unread, queues]
    Refusal:
      type: object
      properties:
        message: {type: string}
        code: {type: string, description: The verdict's; `pick_required` means that this kernelspec may
            not start without a queue.}
        verdict: {$ref: '#/components/schemas/Verdict'}
      required: [message, code, verdict]
    Request:
      description: A job's queue and size. What is absent is left to Spark's default.
      type: object
      properties:
        queue: {description: full path or short name, type: string, maxLength: 512}
        partition: {type: string, maxLength: 512, description: 'node label; "" is the default partition,
            absent the queue''s own'}
        executors: {type: integer, minimum: 0, maximum: 1000000, description: how many executors to start
            with}
        executor_memory: {type: string, description: 'heap of each executor, such as 8g'}
        executor_cores: {type: integer, minimum: 1, maximum: 1000000, description: cores of each executor}
        executor_gpus: {type: integer, minimum: 0, maximum: 1000000, description: GPUs of each executor}
        driver_memory: {type: string, description: heap of the driver}
        deploy_mode:
          enum: [client, cluster]
          description: client (the driver runs outside YARN) or cluster
        executor_memory_overhead: {type: string, description: memory beside the heap}
        executor_memory_overhead_factor: {type: number, minimum: 0.001, maximum: 100, description: overhead
            over heap}
        executor_pyspark_memory: {type: string, description: memory for Python workers}
        executor_offheap_memory: {type: string, description: Spark's off-heap memory}
        driver_cores: {type: integer, minimum: 1, maximum: 1000000, description: 'cores of the driver,
            in cluster mode'}
        driver_gpus: {type: integer, minimum: 0, maximum: 1000000, description: GPUs of the driver}
        driver_memory_overhead: {type: string, description: memory beside the heap}
        driver_memory_overhead_factor: {type: number, minimum: 0.001, maximum: 100, description: overhead
            over heap}
        am_memory: {type: string, description: 'heap of the ApplicationMaster, in client mode'}
        am_memory_overhead: {type: string, description: memory beside the heap}
        am_cores: {type: integer, minimum: 1, maximum: 1000000, description: 'cores of the ApplicationMaster,
            in client mode'}
        unmanaged_am: {type: boolean, description: 'true if the ApplicationMaster takes no container,
            in client mode'}
        dynamic_allocation: {type: boolean, description: true if Spark varies the executors}
        min_executors: {type: integer, minimum: 0, maximum: 1000000, description: fewest executors under
            dynamic allocation}
        max_executors: {type: integer, minimum: 1, maximum: 2147483648, description: most under dynamic
            allocation}
        task_cores: {type: number, minimum: 0.001, maximum: 1000000, description: cores that each task
            takes}
        am_partition: {type: string, maxLength: 512, description: 'node label of the ApplicationMaster,
            if not the executors'''}
        unread: {type: string, maxLength: 512, description: 'fields whose size is not known, or `options`,
            with commas between'}
        python: {type: boolean, description: false if the job runs no Python}
        input_size: {type: string, description: 'how much data the job reads, for advice'}
        data_partitions: {type: integer, minimum: 1, maximum: 2147483648, description: 'how many partitions
            the data is split into, for advice'}
        data_partitions_setting: {type: string, maxLength: 512, description: the setting or argument that
            gives that count}
      required: []
    RequestInput:
      description: A job's queue and size. What is absent is left to Spark's default.
      type: object
      properties:
        queue: {description: full path or short name, type: string, maxLength: 512, default: ''}
        partition:
          description: node label; "" is the default partition, absent the queue's own
          anyOf:
          - {type: string, maxLength: 512}
          - {type: 'null'}
          default: null
        executors:
          description: how many executors to start with
          anyOf:
          - {type: integer, minimum: 0, maximum: 1000000}
          - {type: 'null'}
          default: null
        executor_memory:
          description: heap of each executor, such as 8g
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        executor_cores:
          description: cores of each executor
          anyOf:
          - {type: integer, minimum: 1, maximum: 1000000}
          - {type: 'null'}
          default: null
        executor_gpus:
          description: GPUs of each executor
          anyOf:
          - {type: integer, minimum: 0, maximum: 1000000}
          - {type: 'null'}
          default: null
        driver_memory:
          description: heap of the driver
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        deploy_mode:
          description: client (the driver runs outside YARN) or cluster
          anyOf:
          - enum: [client, cluster]
          - {type: 'null'}
          default: null
        executor_memory_overhead:
          description: memory beside the heap
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        executor_memory_overhead_factor:
          description: overhead over heap
          anyOf:
          - {type: number, minimum: 0.001, maximum: 100}
          - {type: 'null'}
          default: null
        executor_pyspark_memory:
          description: memory for Python workers
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        executor_offheap_memory:
          description: Spark's off-heap memory
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        driver_cores:
          description: cores of the driver, in cluster mode
          anyOf:
          - {type: integer, minimum: 1, maximum: 1000000}
          - {type: 'null'}
          default: null
        driver_gpus:
          description: GPUs of the driver
          anyOf:
          - {type: integer, minimum: 0, maximum: 1000000}
          - {type: 'null'}
          default: null
        driver_memory_overhead:
          description: memory beside the heap
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        driver_memory_overhead_factor:
          description: overhead over heap
          anyOf:
          - {type: number, minimum: 0.001, maximum: 100}
          - {type: 'null'}
          default: null
        am_memory:
          description: heap of the ApplicationMaster, in client mode
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        am_memory_overhead:
          description: memory beside the heap
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        am_cores:
          description: cores of the ApplicationMaster, in client mode
          anyOf:
          - {type: integer, minimum: 1, maximum: 1000000}
          - {type: 'null'}
          default: null
        unmanaged_am:
          description: true if the ApplicationMaster takes no container, in client mode
          anyOf:
          - {type: boolean}
          - {type: 'null'}
          default: null
        dynamic_allocation:
          description: true if Spark varies the executors
          anyOf:
          - {type: boolean}
          - {type: 'null'}
          default: null
        min_executors:
          description: fewest executors under dynamic allocation
          anyOf:
          - {type: integer, minimum: 0, maximum: 1000000}
          - {type: 'null'}
          default: null
        max_executors:
          description: most under dynamic allocation
          anyOf:
          - {type: integer, minimum: 1, maximum: 2147483648}
          - {type: 'null'}
          default: null
        task_cores:
          description: cores that each task takes
          anyOf:
          - {type: number, minimum: 0.001, maximum: 1000000}
          - {type: 'null'}
          default: null
        am_partition:
          description: node label of the ApplicationMaster, if not the executors'
          anyOf:
          - {type: string, maxLength: 512}
          - {type: 'null'}
          default: null
        unread:
          description: fields whose size is not known, or `options`, with commas between
          anyOf:
          - {type: string, maxLength: 512}
          - {type: 'null'}
          default: null
        python:
          description: false if the job runs no Python
          anyOf:
          - {type: boolean}
          - {type: 'null'}
          default: null
        input_size:
          description: how much data the job reads, for advice
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        data_partitions:
          description: how many partitions the data is split into, for advice
          anyOf:
          - {type: integer, minimum: 1, maximum: 2147483648}
          - {type: 'null'}
          default: null
        data_partitions_setting:
          description: the setting or argument that gives that count
          anyOf:
          - {type: string, maxLength: 512}
          - {type: 'null'}
          default: null
      required: []
      additionalProperties: false
    Row:
      description: One leaf queue on one partition that it can use.
      type: object
      properties:
        queue: {type: string}
        partition: {type: string}
        default_partition: {type: boolean, description: A request without a partition lands on this row.}
        state: {type: string}
        used_percent:
          anyOf:
          - {type: number}
          - {type: 'null'}
          description: Use over the queue's cap there.
        threshold_percent: {type: number}
        free:
          anyOf:
          - {$ref: '#/components/schemas/Amount'}
          - {type: 'null'}
        waiting_applications: {type: integer}
        outcome:
          enum: [fits, never, partial, unknown, wait]
        allowed: {type: boolean}
        warning: {type: boolean}
        code: {type: string}
        status: {type: string, description: A few words for a person.}
        executors_now: {type: integer}
        preemption:
          enum: [borrowed, guaranteed, protected, unknown]
        above:
          anyOf:
          - {$ref: '#/components/schemas/LevelAbove'}
          - {type: 'null'}
          description: What is too full, if that is not the queue itself.
      required: [queue, partition, default_partition, state, used_percent, threshold_percent, free, waiting_applications,
        outcome, allowed, warning, code, status, executors_now, preemption, above]
    RuleDocument:
      description: Overrides the keys that it sets, for the queues and partitions that it matches.
      type: object
      properties:
        queue: {description: glob of queues; absent is all, type: string, maxLength: 500}
        partition: {description: glob of labels; absent is all, type: string, maxLength: 500}
        mode:
          description: 'on an objection: refuse, start and show it, or start silently'
          enum: [enforce, 'off', warn]
        threshold_percent: {description: 'object when the queue, an ancestor or the partition is fuller',
          type: number, minimum: 0, maximum: 100}
        wait_seconds: {description: how long a start waits for room, type: number, minimum: 0, maximum: 3600}
        when_unknown:
          description: when the cluster is unreachable or has no such queue
          enum: [allow, refuse]
        when_borrowed:
          description: when the job would run beyond its queue's guarantee
          enum: [allow, refuse, warn]
        hidden: {description: true leaves the queue out of the picker, type: boolean}
        note: {description: text shown with refusals, type: string, maxLength: 2000}
        contact_url: {description: 'https, http or mailto link shown with refusals', type: string, maxLength: 2000}
        at_session:
          description: 'when a Spark session is built: explain, apply mode, or say nothing'
          enum: [enforce, 'off', warn]
        idle_minutes: {description: a Spark session is idle after this long without a job, type: number,
          minimum: 0, maximum: 10080}
        when_idle:
          description: 'tell its user: if others need the room, always, or never'
          enum: [always, if_needed, 'off']
      required: []
    RuleDocumentInput:
      description: Overrides the keys that it sets, for the queues and partitions that it matches.
      type: object
      properties:
        queue: {description: glob of queues; absent is all, type: string, maxLength: 500}
        partition: {description: glob of labels; absent is all, type: string, maxLength: 500}
        mode:
          description: 'on an objection: refuse, start and show it, or start silently'
          enum: [enforce, 'off', warn]
        threshold_percent: {description: 'object when the queue, an ancestor or the partition is fuller',
          type: number, minimum: 0, maximum: 100}
        wait_seconds: {description: how long a start waits for room, type: number, minimum: 0, maximum: 3600}
        when_unknown:
          description: when the cluster is unreachable or has no such queue
          enum: [allow, refuse]
        when_borrowed:
          description: when the job would run beyond its queue's guarantee
          enum: [allow, refuse, warn]
        hidden: {description: true leaves the queue out of the picker, type: boolean}
        note: {description: text shown with refusals, type: string, maxLength: 2000}
        contact_url: {description: 'https, http or mailto link shown with refusals', type: string, maxLength: 2000}
        at_session:
          description: 'when a Spark session is built: explain, apply mode, or say nothing'
          enum: [enforce, 'off', warn]
        idle_minutes: {description: a Spark session is idle after this long without a job, type: number,
          minimum: 0, maximum: 10080}
        when_idle:
          description: 'tell its user: if others need the room, always, or never'
          enum: [always, if_needed, 'off']
      required: []
      additionalProperties: false
    SampleChoices:
      type: object
      properties:
        frames:
          type: array
          items: {$ref: '#/components/schemas/KernelData'}
        suggested:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: Python for the rows that a cell gives the function.
      required: [frames, suggested]
    SampleQuestionInput:
      type: object
      properties:
        expression: {type: string, maxLength: 10000}
        sources:
          type: array
          items: {type: string}
          maxItems: 50
          default: []
          description: Cells that may hand the function to an engine. None of them is run.
        kernel_id: {type: string}
        id:
          anyOf:
          - {type: string, pattern: '^[A-Za-z0-9_-]{1,64}$(?!\n)'}
          - {type: 'null'}
          default: null
          description: Chosen by the client, to follow or cancel the request while it is under way.
      required: [expression, kernel_id]
    SessionChoiceInput:
      description: What to change. With only `id`, the session is tried again as it is.
      type: object
      properties:
        id: {type: string}
        queue:
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        partition:
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
        executors:
          anyOf:
          - {type: integer, minimum: 1}
          - {type: 'null'}
          default: null
        interrupt: {type: boolean, default: false, description: 'Also if a cell or a job is running, which
            is then ended. Otherwise that is a 409.'}
      required: [id]
      additionalProperties: false
    SessionInput:
      type: object
      properties:
        kernel:
          anyOf:
          - {$ref: '#/components/schemas/KernelStartInput'}
          - {type: 'null'}
          default: null
      required: []
    SessionStatus:
      type: object
      properties:
        id: {type: string}
        replaces:
          type: array
          items: {type: string}
          description: The sessions that were withdrawn by a choice on the way to this one.
        state:
          enum: [ended, held, judging, moving, refused, running, stopped, submitted]
          description: '`held`: the policy makes it wait before Spark submits. `refused`: by the policy,
            or by Spark or YARN as the verdict foresaw. `submitted`: it lacks its ApplicationMaster or
            some executors. `moving`: it is being withdrawn after a choice. `stopped`: that is done, and
            its cell has to run again.'
        message: {type: string}
        verdict:
          anyOf:
          - {$ref: '#/components/schemas/Verdict'}
          - {type: 'null'}
          description: The latest, in which the session's own application counts as free. Once it is submitted,
            `alternatives` are only those that would give it more than it gets here.
        cell_waits: {type: boolean, description: 'Its cell has not got past `getOrCreate()`, so a choice
            stops nothing and repeats nothing.'}
        fewer_executors:
          anyOf:
          - {type: integer}
          - {type: 'null'}
          description: The number of executors to offer in place of those that it asks for.
        application:
          anyOf:
          - {type: string}
          - {type: 'null'}
          description: Its id, once the cluster has listed it.
      required: [id, replaces, state, message, verdict, cell_waits, fewer_executors, application]
    Setting:
      description: A Spark setting that counted, and the layer that gave it.
      type: object
      properties:
        key: {type: string}
        value: {type: string}
        source:
          enum: [code, default, kernelspec, pick, site]
      required: [key, value, source]
    TaskSizes:
      description: What a stage's tasks have read, smallest first.
      type: object
      properties:
        unit:
          enum: [bytes, rows]
        done:
          type: array
          items: {type: integer}
          description: Each finished task or, where there are many, evenly spaced ones.
        running:
          type: array
          items: {type: integer}
      required: [unit, done, running]
    Usage:
      description: The lists have an entry for each step, oldest first. Null is a step without a sample.
      type: object
      properties:
        start: {type: number, description: 'When the first step began, in seconds since the epoch. The
            last one holds the present.'}
        step_seconds: {type: integer}
        used_percent:
          type: array
          items:
            anyOf:
            - {type: number}
            - {type: 'null'}
          description: The most of its cap that the queue used.
        fullest_percent:
          type: array
          items:
            anyOf:
            - {type: number}
            - {type: 'null'}
          description: The same for the fullest of the queue, its ancestors and its partition.
        threshold_percent:
          type: array
          items:
            anyOf:
            - {type: number}
            - {type: 'null'}
        refusals:
          type: array
          items: {type: integer}
      required: [start, step_seconds, used_percent, fullest_percent, threshold_percent, refusals]
    UsageQueryInput:
      type: object
      properties:
        queue: {type: string, description: 'Its path, with or without `root.`.'}
        partition: {type: string, default: ''}
        period:
          enum: [day, week]
          default: day
      required: [queue]
    Verdict:
      type: object
      properties:
        outcome:
          enum: [fits, never, partial, unknown, wait]
        allowed: {type: boolean}
        code: {type: string}
        message: {type: string}
        queue: {type: string, description: 'The full path where the queue was found, else the name as
            it was asked for.'}
        partition:
          anyOf:
          - {type: string}
          - {type: 'null'}
        warning: {type: boolean, description: 'The start goes ahead, but the user should be shown `message`.'}
        waiting_may_help: {type: boolean}
        alternatives:
          type: array
          items: {$ref: '#/components/schemas/Alternative'}
        footprint: {$ref: '#/components/schemas/Amount'}
        executors_now: {type: integer}
        applications_ahead: {type: integer}
        preemption:
          enum: [borrowed, guaranteed, protected, unknown]
        advice:
          type: array
          items: {$ref: '#/components/schemas/Advice'}
        note: {type: string}
        contact_url: {type: string}
        settings:
          type: array
          items: {$ref: '#/components/schemas/Setting'}
      required: [outcome, allowed, code, message, queue, partition, warning, waiting_may_help, alternatives,
        footprint, executors_now, applications_ahead, preemption, advice, note, contact_url, settings]
    Wait:
      type: object
      properties:
        id: {type: string}
        state:
          enum: [ready, refused, waiting]
          description: '`ready`: room is held for the start. `refused`: waiting cannot help, or the time
            is up.'
        position: {type: integer, description: Place in line from 1; 0 unless it is waiting.}
        waited_seconds: {type: number}
        limit_seconds:
          anyOf:
          - {type: number}
          - {type: 'null'}
          description: When the start will be refused; null if there is no limit.
        verdict: {$ref: '#/components/schemas/Verdict', description: '`message` names the binding limit;
            see also `applications_ahead`.'}
      required: [id, state, position, waited_seconds, limit_seconds, verdict]
    Window:
      description: Which of the rows a reply holds.
      type: object
      properties:
        total: {type: integer, description: How many match the filter.}
        offset: {type: integer}
        picked:
          anyOf:
          - {$ref: '#/components/schemas/Row'}
          - {type: 'null'}
          description: The picked place's row, if it is listed, whatever the filter.
        picked_index:
          anyOf:
          - {type: integer}
          - {type: 'null'}
          description: Among those that match the filter.
      required: [total, offset, picked, picked_index]
    WindowQueryInput:
      type: object
      properties:
        limit:
          description: give only this many rows; without it, all rows and no `window`
          anyOf:
          - {type: integer, minimum: 1, maximum: 200}
          - {type: 'null'}
          default: null
        offset: {description: the first row to give, type: integer, minimum: 0, default: 0}
        filter: {description: words that a row's queue or partition must hold, type: string, maxLength: 512,
          default: ''}
        picked_queue: {description: a queue whose row is wanted too, type: string, maxLength: 512, default: ''}
        picked_partition:
          description: its partition; absent is its own
          anyOf:
          - {type: string, maxLength: 512}
          - {type: 'null'}
          default: null
      required: []
