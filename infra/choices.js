// What follows from the deployment parameters. It is JavaScript because serverless.yml has no conditions.

// An inference profile's id is its model's id behind a prefix such as "us." or "global.".
const PROFILE_PREFIX = /^(us|us-gov|eu|apac|jp|au|ca|global)\./;
const NO_STATEMENT = { Ref: 'AWS::NoValue' };

function bedrockArns(model) {
  if (model.startsWith('arn:')) return [model];
  const arns = PROFILE_PREFIX.test(model)
    ? ['${AWS::Region}:${AWS::AccountId}:inference-profile/' + model, `*::foundation-model/${model.replace(PROFILE_PREFIX, '')}`]
    : ['${AWS::Region}::foundation-model/' + model];
  return arns.map((arn) => ({ 'Fn::Sub': 'arn:${AWS::Partition}:bedrock:' + arn }));
}

// One kind of model: its settings, and the IAM statement that allows calling it.
async function hosted(param, kind, actions) {
  const [model, baseUrl, secret] = await Promise.all(['Model', 'BaseUrl', 'KeySecret'].map((name) => param(kind + name)));
  const unset = { provider: '', model: '', baseUrl: '', apiKey: '', statement: NO_STATEMENT };
  if (model === 'none') {
    if (kind === 'embedding') throw new Error('The zips hold no local model, so embeddingModel cannot be none.');
    return { ...unset, provider: kind === 'rerank' ? 'none' : '' };
  }
  // CloudFormation reads the secret, so the key never stands in the template.
  if (baseUrl) return { ...unset, model, baseUrl, apiKey: secret && `{{resolve:secretsmanager:${secret}}}` };
  const Resource = model.split(',').flatMap((id) => bedrockArns(id.trim()));
  return { ...unset, provider: 'bedrock', model, statement: { Effect: 'Allow', Action: actions, Resource } };
}

module.exports = async ({ resolveVariable }) => {
  const param = async (name) => String(await resolveVariable(`param:${name}, ''`));
  const list = async (name) => (await param(name)).split(',').map((item) => item.trim()).filter(Boolean);

  const databaseUrl = await param('databaseUrl');
  if (/^[^/]*\/\/[^/]*:[^/]*@|password=/.test(databaseUrl)) {
    throw new Error('Leave the password out of databaseUrl: it belongs in the secret that databaseSecretArn names.');
  }
  const [subnetIds, securityGroupIds] = [await list('subnetIds'), await list('securityGroupIds')];
  if (!subnetIds.length !== !securityGroupIds.length) throw new Error('Give subnetIds and securityGroupIds together.');
  const rerank = await hosted(param, 'rerank', ['bedrock:InvokeModel']);

  return {
    database: databaseUrl ? 'existing-database' : 'aurora',
    existingNetwork: subnetIds.length ? { subnetIds, securityGroupIds } : null,
    llm: await hosted(param, 'llm', ['bedrock:InvokeModel', 'bedrock:InvokeModelWithResponseStream']),
    embedding: await hosted(param, 'embedding', ['bedrock:InvokeModel']),
    rerank,
    // This action takes no resource; the rerank statement limits it to one model.
    rerankApi: rerank.provider === 'bedrock' ? { Effect: 'Allow', Action: ['bedrock:Rerank'], Resource: '*' } : NO_STATEMENT,
    prunes: Boolean(await param('sessionRetentionDays')),
    alarmSubscriptions: (await list('alarmEmail')).map((Endpoint) => ({ Protocol: 'email', Endpoint })),
  };
};
