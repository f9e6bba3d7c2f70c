// Memory, as the API gives it. Times are epoch milliseconds.

export interface SearchHit {
  /** A workspace path, `fact:<id>` or `chat:<session>#<message id>`. */
  source: string;
  date: string;
  text: string;
  score: number;
  corrected: boolean;
  factId: number | null;
}

export interface VersionView {
  id: number;
  path: string;
  deleted: boolean;
  size: number;
  /** `agent:<id>`, `editor` for a change made outside Kira, or the part of Kira that made it. */
  author: string;
  timestamp: number;
}

export interface ProposalView {
  id: number;
  agent: string;
  oldText: string;
  newText: string;
  status: 'pending' | 'applied' | 'rejected' | 'stale' | 'undone' | 'unchanged';
  timestamp: number;
}

export interface FactView {
  id: number;
  space: string;
  content: string;
  source: 'conversation' | 'observation';
  confidence: number;
  entityIds: number[];
  messageIds: number[];
  timestamp: number;
  expiresAt: number | null;
}

export interface GraphView {
  entities: { id: number; name: string; type: string; properties: Record<string, string>; facts: number }[];
  relations: { id: number; source: number; target: number; type: string }[];
}
