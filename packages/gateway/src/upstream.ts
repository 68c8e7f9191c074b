import type { Client, RequestOptions } from "@modelcontextprotocol/client";
import { type Call, type Environment, type Tool, ToolError } from "@spangate/core";
import type { ServerConfig } from "./config.ts";
import { callFailure, diagnose, type Failure } from "./failure.ts";
import type { GatewayOptions } from "./gateway.ts";
import { type Link, openLink } from "./link.ts";
import { createSecrets } from "./secrets.ts";
import type { UpstreamStatus } from "./status.ts";
import { type Listing, listTools } from "./tools/listing.ts";
import { type Mount, mountTools } from "./tools/mount.ts";
import { expandConfig } from "./variables.ts";
import { atMost, unlessAborted } from "./waiting.ts";

interface UpstreamOptions extends Pick<GatewayOptions, "limits" | "log" | "credentials"> {
  readonly name: string;
  readonly spellings: readonly string[];
  readonly config: ServerConfig;
  readonly env: Environment;
  readonly version: string;
  onStatus(status: UpstreamStatus): void;
  onTools(tools: readonly Tool<Call>[]): void;
}

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 60_000;
/** A call does not wait out a delay this short; it tries at once. */
const SKIPPABLE_DELAY_MS = 2000;
/** A connection that lasted this long was no part of a crash loop. */
const STABLE_MS = 30_000;
const REFRESH_WAIT_MS = 1000;
/** Calls alone refresh the list this rarely, whatever lifetime the server gave it. */
const CALL_REFRESH_MS = 30_000;

/** One server over its whole life: connecting, losing and remaking the link, and keeping its tools current. */
export class Upstream {
  readonly firstAttempt: Promise<unknown>;
  readonly #options: UpstreamOptions;
  readonly #secrets = createSecrets();
  readonly #closing = new AbortController();
  readonly #links = new Set<Link>();
  #link: Link | undefined;
  #connecting: Promise<Link> | undefined;
  #failure: Failure | undefined;
  #failures = 0;
  #connectedAt = 0;
  #retry: { readonly at: number; readonly timer: NodeJS.Timeout } | undefined;
  #mount: Mount | undefined;
  #listed = { json: "", at: 0, freshMs: 0 };
  #refreshing: Promise<void> | undefined;
  #changed = false;
  #status: UpstreamStatus;

  constructor(options: UpstreamOptions) {
    this.#options = options;
    this.#status = { name: options.name, transport: options.config.transport, state: "connecting", tools: 0 };
    this.firstAttempt = Promise.allSettled([this.#connect()]);
  }

  async resolve(member: string, signal: AbortSignal): Promise<Tool<Call>> {
    if (!this.#link) await this.#reconnect(signal);
    if (this.#refreshing) await unlessAborted(atMost(REFRESH_WAIT_MS, this.#refreshing), signal);
    // Not every server announces a new tool.
    if (!this.#mount?.find(member)) await unlessAborted(this.#refresh(), signal);
    else if (Date.now() - this.#listed.at > CALL_REFRESH_MS) void this.#refresh();
    const mount = this.#mount as Mount;
    return mount.find(member) ?? mount.refuse(member);
  }

  /** Lists the tools again if their lifetime is over. */
  async freshen(): Promise<void> {
    const stale = this.#link && Date.now() - this.#listed.at > this.#listed.freshMs;
    const refreshing = this.#refreshing ?? (stale && this.#refresh());
    if (refreshing) await atMost(REFRESH_WAIT_MS, refreshing);
  }

  /** Sends one request, and once more only if the server cannot have acted on it or it is a read. */
  async send<Result>(
    tool: Pick<Tool<Call>, "name" | "effect">,
    signal: AbortSignal,
    request: (client: Client, options: RequestOptions) => Promise<Result>,
  ): Promise<Result> {
    const { config, limits } = this.#options;
    const timeout = config.callTimeoutMs ?? limits.programMaxTimeoutMs;
    for (let attempt = 1; ; attempt++) {
      const link = this.#link ?? (await this.#reconnect(signal));
      try {
        const result = await link.use((client) => request(client, { signal, timeout }));
        this.#failures = 0;
        return this.#secrets.redactJson(result);
      } catch (error) {
        const failure = this.#diagnose(error, link);
        if (signal.aborted || failure.kind === "timeout") void this.#checkAlive(link);
        if (signal.aborted) throw new ToolError("cancelled", `${tool.name} was cancelled.`);
        if (failure.breaksLink) this.#lose(link, failure);
        else if (failure.kind !== "answered") this.#record(failure, {});
        const repeatable = failure.kind === "unsent" || (failure.kind === "lost" && tool.effect === "read");
        if (attempt > 1 || !repeatable) throw callFailure(tool, failure);
      }
    }
  }

  async close(): Promise<void> {
    this.#closing.abort();
    clearTimeout(this.#retry?.timer);
    await Promise.allSettled([this.#connecting]);
    await Promise.all(Array.from(this.#links, (link) => link.close()));
  }

  async #reconnect(signal: AbortSignal): Promise<Link> {
    const { name, config } = this.#options;
    // Backoff guards against spawning without end. A request costs little, and may find a fresh login.
    const delay = config.transport === "stdio" && this.#retry ? this.#retry.at - Date.now() : 0;
    const due = delay <= SKIPPABLE_DELAY_MS && !this.#closing.signal.aborted;
    const [attempt] = due ? await unlessAborted(Promise.allSettled([this.#connect()]), signal) : [];
    if (attempt?.status === "fulfilled") return attempt.value;
    throw new ToolError(
      this.#failure?.kind === "unauthorized" ? "forbidden" : "unavailable",
      `The server ${name} is not connected: ${this.#failure?.message ?? "Spangate is shutting down"}.`,
      this.#failure?.hint ?? "Spangate keeps trying to connect. Other servers are not affected.",
    );
  }

  /** After a call that got no answer: a slow tool is the caller's affair, but a server that hangs is replaced. */
  async #checkAlive(link: Link): Promise<void> {
    if (await link.responds()) return;
    this.#lose(link, { kind: "lost", message: "it stopped answering" });
  }

  #connect(): Promise<Link> {
    this.#connecting ??= this.#attempt().finally(() => {
      this.#connecting = undefined;
    });
    return this.#connecting;
  }

  async #attempt(): Promise<Link> {
    const { config, env } = this.#options;
    clearTimeout(this.#retry?.timer);
    this.#retry = undefined;
    const deadline = AbortSignal.timeout(config.startupTimeoutMs);
    const signal = AbortSignal.any([this.#closing.signal, deadline]);
    let link: Link | undefined;
    try {
      link = await openLink({
        ...this.#options,
        config: expandConfig(config, env, this.#secrets),
        secrets: this.#secrets,
        signal,
        onToolsChanged: () => void this.#refresh(),
      });
      const opened = link;
      this.#links.add(opened);
      this.#changed = false;
      this.#adopt(opened, await listTools(opened.client, { signal, timeout: config.startupTimeoutMs }));
      this.#link = opened;
      this.#connectedAt = Date.now();
      void opened.ended.then((reason) => this.#lose(opened, this.#diagnose(reason, opened)));
      this.#report({ state: "ready", protocolVersion: opened.client.getNegotiatedProtocolVersion() });
      if (this.#changed) void this.#refresh();
      return opened;
    } catch (error) {
      const late = new Error(`it did not answer within ${config.startupTimeoutMs / 1000} s (startup_timeout_sec)`);
      const failure = this.#diagnose(deadline.aborted ? late : error, link);
      if (link) await this.#release(link, link.close());
      this.#fail(failure);
      throw error;
    }
  }

  #refresh(): Promise<void> {
    this.#changed = true;
    this.#refreshing ??= this.#relist().finally(() => {
      this.#refreshing = undefined;
    });
    return this.#refreshing;
  }

  async #relist(): Promise<void> {
    // A server may announce a change on every listing, so one refresh lists at most twice.
    for (let round = 0; round < 2 && this.#changed && this.#link; round++) {
      const link = this.#link;
      this.#changed = false;
      this.#listed.at = Date.now();
      try {
        const options = { timeout: this.#options.config.startupTimeoutMs };
        this.#adopt(link, await link.use((client) => listTools(client, options)));
      } catch (error) {
        const failure = this.#diagnose(error, link);
        if (failure.breaksLink) this.#lose(link, failure);
        else this.#record(failure, {});
      }
    }
    if (this.#changed) this.#listed.freshMs = 0;
  }

  #adopt(link: Link, { tools, freshMs }: Listing): void {
    const { name, spellings, config, onTools } = this.#options;
    const offer = {
      tools: tools.map((tool) => ({ ...this.#secrets.redactJson(tool), name: tool.name })),
      hasResources: link.client.getServerCapabilities()?.resources !== undefined,
    };
    const json = JSON.stringify(offer);
    if (json !== this.#listed.json) {
      this.#mount = mountTools({ name, spellings, config, send: this.send.bind(this) }, offer);
      onTools(this.#mount.tools);
      this.#report({ tools: this.#mount.tools.length });
    }
    this.#listed = { json, at: Date.now(), freshMs };
  }

  #lose(link: Link, failure: Failure): void {
    if (this.#link !== link) return;
    this.#link = undefined;
    void this.#release(link, link.retire());
    if (Date.now() - this.#connectedAt > STABLE_MS) this.#failures = 0;
    this.#fail(failure);
  }

  async #release(link: Link, closed: Promise<void>): Promise<void> {
    await closed;
    this.#links.delete(link);
  }

  #fail(failure: Failure): void {
    if (this.#closing.signal.aborted) return;
    const delay = Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LAST_RETRY_MS);
    const timer = setTimeout(() => Promise.allSettled([this.#connect()]), delay).unref();
    this.#retry = { at: Date.now() + delay, timer };
    this.#failure = failure;
    const loggable = this.#options.config.transport !== "stdio" && this.#options.config.oauth;
    this.#record(failure, { state: failure.kind === "unauthorized" && loggable ? "needs_login" : "down" });
  }

  #record({ message }: Failure, change: Partial<UpstreamStatus>): void {
    if (this.#closing.signal.aborted) return;
    const { name, log } = this.#options;
    if (message !== this.#status.lastError?.message) log.warn({ server: name, reason: message }, "upstream failed");
    this.#report({ ...change, lastError: { message, at: new Date().toISOString() } });
  }

  #report(change: Partial<UpstreamStatus>): void {
    this.#status = { ...this.#status, ...change };
    this.#options.onStatus(this.#status);
  }

  #diagnose(error: unknown, link: Link | undefined): Failure {
    return diagnose(error, { ...this.#options, link, secrets: this.#secrets });
  }
}
