import type { WebOptions } from '../../web';
import { defineCommand, portOption, textOption } from '../command';
import { badUsage } from '../errors';
import { interruption } from '../interrupt';
import { note } from '../output';
import { serverOptions, taskQueueOption, withSession, type ServerOptions } from '../temporal';

interface Options extends ServerOptions {
  host?: string;
  port?: number;
  temporalUi?: string;
  publicUrl?: string;
  oidcIssuer?: string;
  oidcClientId?: string;
  oidcOperatorRole?: string;
  oidcRolesClaim?: string;
  oidcActorClaim?: string;
  oidcScope?: string;
}

export const web = defineCommand({
  usage: 'web',
  summary: 'Serve the web page, to follow sagas and decide at gates',
  details: 'On loopback it prints a link that works once. On any other address it needs OpenID Connect.',
  options: [
    textOption('--host <ip>', 'the address to listen on (default: 127.0.0.1)'),
    portOption,
    textOption('--temporal-ui <url>', "Temporal's own UI, to link to"),
    ...[
      textOption('--public-url <url>', 'where people reach the page'),
      textOption('--oidc-issuer <url>', "the provider's issuer"),
      textOption('--oidc-client-id <id>', 'the client, whose secret is read from SAGALOOP_OIDC_CLIENT_SECRET'),
      textOption(
        '--oidc-operator-role <role>',
        'the role that may start, recover and cancel sagas (default: operator)',
      ),
      textOption('--oidc-roles-claim <claim>', 'the claim that lists roles (default: roles)'),
      textOption('--oidc-actor-claim <claim>', 'the claim that names a person (default: a verified email, else sub)'),
      textOption('--oidc-scope <scope>', 'the scope to ask for (default: openid email profile)'),
    ].map((each) => each.helpGroup('OpenID Connect:')),
    ...serverOptions,
    taskQueueOption,
  ],
  examples: [
    'web --port 8080',
    'web --host 0.0.0.0 --port 8080 --public-url https://sagas.example.com --oidc-issuer https://id.example.com --oidc-client-id sagaloop',
  ],
  async run(options: Options) {
    const { host, port, temporalUi } = options;
    const oidc = oidcOf(options);
    const { openPage } = await import('../page');
    return withSession(
      options,
      async (session) => {
        const page = await openPage(session, { host, port, temporalUi, oidc });
        const { exitCode: stopRequested } = interruption();
        note(`The page is at ${page.url}`);
        await stopRequested;
        await page.close();
        return { json: { stopped: true }, text: '' };
      },
      { create: true },
    );
  },
});

function oidcOf(options: Options): WebOptions['oidc'] {
  if (!Object.keys(options).some((key) => key.startsWith('oidc') || key === 'publicUrl')) return undefined;
  const { oidcIssuer: issuer, oidcClientId: clientId, publicUrl } = options;
  const clientSecret = process.env.SAGALOOP_OIDC_CLIENT_SECRET;
  if (!issuer || !clientId || !publicUrl || !clientSecret) {
    throw badUsage(
      'OpenID Connect needs --public-url, --oidc-issuer, --oidc-client-id and SAGALOOP_OIDC_CLIENT_SECRET.',
    );
  }
  const {
    oidcOperatorRole: operatorRole,
    oidcRolesClaim: rolesClaim,
    oidcActorClaim: actorClaim,
    oidcScope: scope,
  } = options;
  return { issuer, clientId, clientSecret, publicUrl, operatorRole, rolesClaim, actorClaim, scope };
}
