import type { Guest, HostRequests } from "@spangate/sandbox-runtime";
import ivm from "isolated-vm";

/** An isolate that has run nothing but the guest's set-up. */
export interface FreshIsolate {
  /** Names who answers the guest from now on. */
  open(requests: HostRequests): Guest;
  /** True before `dispose` only if the isolate passed its memory limit. */
  isDisposed(): boolean;
  dispose(): void;
}

export function isolateMaker(guestSource: string, heapMb: number): () => FreshIsolate {
  let cachedData: ivm.ExternalCopy<ArrayBuffer> | undefined;
  return () => {
    const isolate = new ivm.Isolate({ memoryLimit: Math.max(heapMb, 8) });
    const context = isolate.createContextSync();
    const script: ivm.Script & ivm.CachedDataResult = isolate.compileScriptSync(guestSource, {
      filename: "runtime",
      cachedData,
      produceCachedData: !cachedData,
    });
    cachedData ??= script.cachedData;
    let requests: HostRequests | undefined;
    const host = new ivm.Callback((name: keyof HostRequests, ...args: unknown[]) =>
      // A program that has changed the built-ins can make the guest pass anything.
      requests && args.every((arg) => typeof arg !== "object") ? Reflect.apply(requests[name], null, args) : undefined,
    );
    const install = script.runSync(context, { reference: true, release: true });
    const guest = install.applySync(undefined, [host], { result: { reference: true } });
    return {
      open(answers) {
        requests = answers;
        return (event, id, text) => guest.applySync(undefined, [event, id, text]) as number;
      },
      isDisposed: () => isolate.isDisposed,
      dispose() {
        requests = undefined;
        for (const handle of [install, guest, context]) handle.release();
        if (!isolate.isDisposed) isolate.dispose();
      },
    };
  };
}
