// A job service in miniature: a job is a file that says when the job will be done.
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import type { Handlers } from 'sagaloop';

interface JobArguments {
  job: string;
}

const fileOf = (job: string): string => `jobs/${encodeURIComponent(job)}`;

export default {
  async submitExport({ job }: JobArguments) {
    await mkdir('jobs', { recursive: true });
    await writeFile(fileOf(job), String(Date.now() + 1500));
    return { job };
  },

  exportStatus: {
    readOnly: true,
    async run({ job }: JobArguments) {
      const doneAt = Number(await readFile(fileOf(job), 'utf8'));
      return { state: Date.now() < doneAt ? 'running' : 'done' };
    },
  },

  async cancelExport({ job }: JobArguments) {
    await rm(fileOf(job), { force: true });
  },
} satisfies Handlers;
