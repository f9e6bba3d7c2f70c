// The list of model vendors, and the routes that an agent has by default.
import { type Agent, type AgentFile, DEFAULT_ROUTE, vendorOf } from '../../core/agent.ts';
import { anthropic } from './anthropic/vendor.ts';
import { endpointOf, lackOfEndpoint } from './endpoints.ts';
import { chatBody } from './openai/chat/body.ts';
import { firstDialect } from './openai/dialects.ts';
import { responsesBody } from './openai/responses/body.ts';
import type { ModelVendor, VendorSources } from './vendor.ts';

/** Each vendor is listed under the name that its routes start with. */
export const VENDORS = new Map<string, ModelVendor>(Object.entries({ anthropic }));

/** Any other name stands for an endpoint that speaks one of OpenAI's two APIs. */
const openaiCompatible: ModelVendor = {
  lackOf: lackOfEndpoint,
  ask: async (...call) => (await import('./openai/ask.ts')).askOpenai(...call),
  body: (route, request, dialect = firstDialect(route)) => (dialect.api ? responsesBody : chatBody)(route, request, dialect),
  verifyCredentials: async (...call) => (await import('./openai/ask.ts')).verifyRoutes(...call),
};

export const vendorFor = (route: string): ModelVendor => VENDORS.get(vendorOf(route)) ?? openaiCompatible;

export const lackOf = (sources: VendorSources, route: string): string | undefined => vendorFor(route).lackOf(sources, route);

/** The name of the variable that holds the route's key, if it takes one. */
export const keyVariableOf = (sources: VendorSources, route: string): string | undefined =>
  vendorFor(route).keyVariable ?? endpointOf(sources, route)?.keyVariable;

/** Fills in the routes that an agent's file leaves out. No default sends anything to a vendor that the owner has not chosen. */
export function withRoutes(agent: AgentFile, main: AgentFile): Agent {
  const usesDefaultVendor = main.routes?.some((route) => vendorOf(route) === vendorOf(DEFAULT_ROUTE)) ?? true;
  const source = agent.routes || usesDefaultVendor ? agent : main;
  const routes = source.routes ?? [DEFAULT_ROUTE];
  const cheaper = new Set(routes.map((route) => vendorFor(route).auxiliaryRoute ?? route));
  return { ...agent, routes, side_routes: agent.side_routes ?? source.side_routes ?? [...cheaper] };
}
