// A job service in miniature: a job is a file that says when the job will be done.
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import type { Handlers } from 'sagaloop';

interface JobArguments {
  job: string;
}

export default {
  async submitExport(_args, { idempotencyKey }) {
    const job = encodeURIComponent(idempotencyKey);
    await mkdir('jobs', { recursive: true });
    await writeFile(`jobs/${job}`, String(Date.now() + 1500));
    return { job };
  },

  exportStatus: {
    readOnly: true,
    async run({ job }: JobArguments) {
      const doneAt = Number(await readFile(`jobs/${job}`, 'utf8'));
      return { state: Date.now() < doneAt ? 'running' : 'done' };
    },
  },

  async cancelExport({ job }: JobArguments) {
    await rm(`jobs/${job}`, { force: true });
  },
} satisfies Handlers;
