/** Environment variables, passed in so that tests need not change the process's. */
export type Environment = Readonly<Record<string, string | undefined>>;
