const varint = (field: number): number => field << 3;
const fixed64 = (field: number): number => (field << 3) | 1;
const sized = (field: number): number => (field << 3) | 2;

/** The field numbers and wire types of OTLP's trace messages, as the tags that stand on the wire. */
export const tags = {
  request: { resourceSpans: sized(1) },
  /** `ResourceSpans` and `ScopeSpans` have one shape. Senders before OTLP 0.19 use `librarySpans`. */
  group: { origin: sized(1), members: sized(2), librarySpans: sized(1000) },
  resource: { attributes: sized(1) },
  scope: { name: sized(1), version: sized(2), attributes: sized(3) },
  span: {
    traceId: sized(1),
    spanId: sized(2),
    parentId: sized(4),
    name: sized(5),
    kind: varint(6),
    start: fixed64(7),
    end: fixed64(8),
    attributes: sized(9),
    events: sized(11),
    links: sized(13),
    status: sized(15),
  },
  event: { time: fixed64(1), name: sized(2), attributes: sized(3) },
  link: { traceId: sized(1), spanId: sized(2), attributes: sized(4) },
  status: { message: sized(2), code: varint(3) },
  attribute: { key: sized(1), value: sized(2) },
  value: {
    string: sized(1),
    bool: varint(2),
    int: varint(3),
    double: fixed64(4),
    array: sized(5),
    object: sized(6),
    bytes: sized(7),
  },
  list: { values: sized(1) },
  reply: { partialSuccess: sized(1) },
  partialSuccess: { rejected: varint(1), message: sized(2) },
  rpcStatus: { code: varint(1), message: sized(2) },
} as const;
