// What follows from the deployment parameters. It is JavaScript because serverless.yml has no conditions.

const models = require('./models');

const NO_POLICY = { Ref: 'AWS::NoValue' };
const PARAMETERS = [
  ...['llm', 'embedding', 'rerank'].flatMap((kind) => [`${kind}Model`, `${kind}BaseUrl`, `${kind}KeySecret`]),
  ...['auroraVersion', 'auroraMinCapacity', 'auroraMaxCapacity', 'deletionProtection'],
  ...['databaseUrl', 'databaseSecretArn', 'subnetIds', 'securityGroupIds', 'sessionRetentionDays', 'alarmEmail'],
  ...['oidcIssuer', 'oidcClientId', 'oidcClientSecretArn', 'oidcMembers', 'oidcAdmins', 'oidcScopes', 'oidcGroupsClaim'],
  ...['publicUrl', 'signInHours', 'memberDailyTokens', 'trustedProxies', 'syncAllowedHosts', 'keepOriginals'],
];

// osls shows an Error with its whole stack, and a string as it is.
function refuse(message) {
  throw message;
}

const split = (text) => text.split(',').map((item) => item.trim()).filter(Boolean);

// CloudFormation reads the secret, so its text never stands in the template.
const fromSecret = (name) => name && `{{resolve:secretsmanager:${name}}}`;

// One kind of model: its settings, and the IAM policy that allows calling it.
async function hosted(param, kind, region) {
  const [named, baseUrl, secret] = await Promise.all(['Model', 'BaseUrl', 'KeySecret'].map((end) => param(kind + end)));
  if (baseUrl && !named) refuse(`Give ${kind}Model with ${kind}BaseUrl.`);
  const model = named || models.defaults(region)[kind];
  const unset = { provider: '', model: '', baseUrl: '', apiKey: '', policy: NO_POLICY };
  if (model === 'none') {
    if (kind === 'embedding') refuse('The zips hold no local model, so embeddingModel cannot be none.');
    return { ...unset, provider: kind === 'rerank' ? 'none' : '' };
  }
  if (baseUrl) return { ...unset, model, baseUrl, apiKey: fromSecret(secret) };
  return { ...unset, provider: 'bedrock', model, policy: models.policy(kind, split(model)) };
}

// A function refuses to start on half of these settings, which is better learnt before the deployment.
async function signIn(param, stage) {
  const names = ['oidcIssuer', 'oidcClientId', 'oidcClientSecretArn', 'oidcMembers', 'oidcAdmins', 'publicUrl'];
  const [issuer, clientId, secret, members, admins, publicUrl] = await Promise.all(names.map(param));
  const needed = [issuer, clientId, members || admins];
  if ([...needed, secret].some(Boolean) && !needed.every(Boolean)) {
    refuse('Sign-in needs oidcIssuer, oidcClientId, and oidcMembers or oidcAdmins.');
  }
  if (secret && !/^arn:[\w-]+:secretsmanager:/.test(secret)) {
    refuse('oidcClientSecretArn takes the ARN of a Secrets Manager secret, not the client secret itself.');
  }
  const gateway = { 'Fn::Sub': 'https://${ApiGatewayRestApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/' + stage };
  return { issuer, publicUrl: publicUrl || (issuer && gateway), clientSecret: fromSecret(secret) };
}

module.exports = async ({ options, resolveVariable }) => {
  // A misspelt databaseUrl would otherwise make a whole Aurora cluster.
  const unknown = (options.param ?? []).map((pair) => pair.split('=')[0]).filter((name) => !PARAMETERS.includes(name));
  if (unknown.length) refuse(`No parameter is named ${unknown.join(', ')}. There are: ${PARAMETERS.join(', ')}.`);

  const param = async (name) => String(await resolveVariable(`param:${name}, ''`));
  const list = async (name) => split(await param(name));

  const databaseUrl = await param('databaseUrl');
  if (/^[^/]*\/\/[^/]*:[^/]*@|password=/.test(databaseUrl)) {
    refuse('Leave the password out of databaseUrl: it belongs in the secret that databaseSecretArn names.');
  }
  const [subnetIds, securityGroupIds] = [await list('subnetIds'), await list('securityGroupIds')];
  if (!subnetIds.length !== !securityGroupIds.length) refuse('Give subnetIds and securityGroupIds together.');
  const deletionProtection = (await param('deletionProtection')) || 'true';
  if (!['true', 'false'].includes(deletionProtection)) refuse('deletionProtection is true or false.');
  const region = await resolveVariable('self:provider.region');

  return {
    database: databaseUrl ? 'existing-database' : 'aurora',
    auroraVersion: await param('auroraVersion'),
    deletionProtection: deletionProtection === 'true',
    existingNetwork: subnetIds.length ? { subnetIds, securityGroupIds } : null,
    llm: await hosted(param, 'llm', region),
    embedding: await hosted(param, 'embedding', region),
    rerank: await hosted(param, 'rerank', region),
    signIn: await signIn(param, await resolveVariable('self:provider.stage')),
    prunes: Boolean(await param('sessionRetentionDays')),
    alarmSubscriptions: (await list('alarmEmail')).map((Endpoint) => ({ Protocol: 'email', Endpoint })),
  };
};
