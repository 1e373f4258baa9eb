import { trans } from '../ui/translation';

export interface IField {
  label: string;
  /** Only a field that is always shown has one. A pasted command can set the rest. */
  example?: string;
  /** Labels by value, for a field with a fixed set of them. */
  choices?: Record<string, string>;
}

/** The request's fields in words, in the order of the form. */
export function describeFields(): Record<string, IField | undefined> {
  const text = (label: string, example?: string) => ({ label, example });
  return {
    executors: text(trans.__('Executors'), '4'),
    executor_memory: text(trans.__('Executor memory'), '8g'),
    executor_cores: text(trans.__('Executor cores'), '2'),
    executor_gpus: text(trans.__('Executor GPUs'), '1'),
    driver_memory: text(trans.__('Driver memory'), '2g'),
    input_size: text(trans.__('Input size'), '25g'),
    deploy_mode: {
      ...text(trans.__('Deploy mode'), 'client'),
      choices: { client: 'client', cluster: 'cluster' }
    },
    executor_memory_overhead: text(trans.__('Executor memory overhead')),
    executor_memory_overhead_factor: text(trans.__('Executor overhead factor')),
    executor_pyspark_memory: text(trans.__('Python worker memory')),
    executor_offheap_memory: text(trans.__('Off-heap memory')),
    driver_cores: text(trans.__('Driver cores')),
    driver_gpus: text(trans.__('Driver GPUs')),
    driver_memory_overhead: text(trans.__('Driver memory overhead')),
    driver_memory_overhead_factor: text(trans.__('Driver overhead factor')),
    am_memory: text(trans.__('Application master memory')),
    am_memory_overhead: text(trans.__('Application master overhead')),
    am_cores: text(trans.__('Application master cores')),
    am_partition: text(trans.__('Application master partition')),
    dynamic_allocation: {
      label: trans.__('Dynamic allocation'),
      choices: { true: trans.__('on'), false: trans.__('off') }
    },
    min_executors: text(trans.__('Fewest executors')),
    max_executors: text(trans.__('Most executors')),
    task_cores: text(trans.__('Cores for each task')),
    python: {
      label: trans.__('Language'),
      choices: { true: 'Python', false: trans.__('not Python') }
    },
    data_partitions: text(trans.__('Partitions of the data'))
  };
}
