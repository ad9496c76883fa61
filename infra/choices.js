// What follows from the deployment parameters. It is JavaScript because serverless.yml has no conditions.

// An inference profile's id is its model's id behind a prefix such as "us." or "global.".
const PROFILE_PREFIX = /^(us|us-gov|eu|apac|jp|au|ca|global)\./;
const NO_STATEMENT = { Ref: 'AWS::NoValue' };
// This action takes no resource. The reranker's own statement limits it to one model.
const RERANK_API = { Effect: 'Allow', Action: ['bedrock:Rerank'], Resource: '*' };
const PARAMETERS = [
  ...['llm', 'embedding', 'rerank'].flatMap((kind) => [`${kind}Model`, `${kind}BaseUrl`, `${kind}KeySecret`]),
  ...['auroraVersion', 'auroraMinCapacity', 'auroraMaxCapacity'],
  ...['databaseUrl', 'databaseSecretArn', 'subnetIds', 'securityGroupIds', 'sessionRetentionDays', 'alarmEmail'],
];

// osls shows an Error with its whole stack, and a string as it is.
function refuse(message) {
  throw message;
}

function bedrockArns(model) {
  if (model.startsWith('arn:')) return [model];
  const foundation = model.replace(PROFILE_PREFIX, '');
  const arns =
    foundation === model
      ? ['${AWS::Region}::foundation-model/' + model]
      : ['${AWS::Region}:${AWS::AccountId}:inference-profile/' + model, '*::foundation-model/' + foundation];
  return arns.map((arn) => ({ 'Fn::Sub': 'arn:${AWS::Partition}:bedrock:' + arn }));
}

// One kind of model: its settings, and the IAM statement that allows calling it.
async function hosted(param, kind, actions) {
  const [model, baseUrl, secret] = await Promise.all(['Model', 'BaseUrl', 'KeySecret'].map((end) => param(kind + end)));
  const unset = { provider: '', model: '', baseUrl: '', apiKey: '', statement: NO_STATEMENT };
  if (model === 'none') {
    if (kind === 'embedding') refuse('The zips hold no local model, so embeddingModel cannot be none.');
    return { ...unset, provider: kind === 'rerank' ? 'none' : '' };
  }
  // CloudFormation reads the secret, so the key never stands in the template.
  if (baseUrl) return { ...unset, model, baseUrl, apiKey: secret && `{{resolve:secretsmanager:${secret}}}` };
  const Resource = model.split(',').flatMap((id) => bedrockArns(id.trim()));
  return { ...unset, provider: 'bedrock', model, statement: { Effect: 'Allow', Action: actions, Resource } };
}

module.exports = async ({ options, resolveVariable }) => {
  // A misspelt databaseUrl would otherwise make a whole Aurora cluster.
  const unknown = (options.param ?? []).map((pair) => pair.split('=')[0]).filter((name) => !PARAMETERS.includes(name));
  if (unknown.length) refuse(`No parameter is named ${unknown.join(', ')}. There are: ${PARAMETERS.join(', ')}.`);

  const param = async (name) => String(await resolveVariable(`param:${name}, ''`));
  const list = async (name) => (await param(name)).split(',').map((item) => item.trim()).filter(Boolean);

  const databaseUrl = await param('databaseUrl');
  if (/^[^/]*\/\/[^/]*:[^/]*@|password=/.test(databaseUrl)) {
    refuse('Leave the password out of databaseUrl: it belongs in the secret that databaseSecretArn names.');
  }
  const [subnetIds, securityGroupIds] = [await list('subnetIds'), await list('securityGroupIds')];
  if (!subnetIds.length !== !securityGroupIds.length) refuse('Give subnetIds and securityGroupIds together.');
  const rerank = await hosted(param, 'rerank', ['bedrock:InvokeModel']);

  return {
    database: databaseUrl ? 'existing-database' : 'aurora',
    existingNetwork: subnetIds.length ? { subnetIds, securityGroupIds } : null,
    llm: await hosted(param, 'llm', ['bedrock:InvokeModel', 'bedrock:InvokeModelWithResponseStream']),
    embedding: await hosted(param, 'embedding', ['bedrock:InvokeModel']),
    rerank,
    rerankApi: rerank.provider === 'bedrock' ? RERANK_API : NO_STATEMENT,
    prunes: Boolean(await param('sessionRetentionDays')),
    alarmSubscriptions: (await list('alarmEmail')).map((Endpoint) => ({ Protocol: 'email', Endpoint })),
  };
};
