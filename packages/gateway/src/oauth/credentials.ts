/** Where logins are kept, as opaque text. Several processes may share it. */
export interface Credentials {
  load(key: string): Promise<string | undefined>;
  save(key: string, login: string): Promise<void>;
  remove(key: string): Promise<void>;
  /** Runs while no other process does so for this key: a refresh token used twice can revoke the whole login. */
  exclusively<Result>(key: string, work: () => Promise<Result>): Promise<Result>;
}
