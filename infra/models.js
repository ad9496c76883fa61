// Bedrock's models: which to use in a region, and the policy that allows calling them.

// An inference profile's id is its model's id behind a prefix such as "us." or "global.".
const PROFILE_PREFIX = /^(us|us-gov|eu|apac|jp|au|ca|global)\./;
const GEOGRAPHIES = { us: 'us.', eu: 'eu.', ap: 'apac.' };
// From AWS's tables of December 2026. `python -m infra check` asks the account itself.
const NOVA_WITHOUT_PROFILE = ['us-east-1', 'eu-west-2', 'ap-southeast-2'];
const COHERE_V3 = [
  ...['us-east-1', 'us-west-2', 'ca-central-1', 'sa-east-1', 'eu-central-1', 'eu-west-1', 'eu-west-2', 'eu-west-3'],
  ...['ap-northeast-1', 'ap-south-1', 'ap-southeast-1', 'ap-southeast-2'],
];

// No default is a global profile, which would send a team's documents to any region.
function defaults(region) {
  const profile = (!region.startsWith('us-gov') && GEOGRAPHIES[region.split('-')[0]]) || '';
  const newer = ['us.', 'eu.'].includes(profile) ? `${profile}cohere.embed-v4:0` : 'amazon.titan-embed-text-v2:0';
  return {
    llm: `${NOVA_WITHOUT_PROFILE.includes(region) ? '' : profile}amazon.nova-pro-v1:0`,
    embedding: COHERE_V3.includes(region) ? 'cohere.embed-multilingual-v3' : newer,
    // Bedrock's reranker is in five regions, and allows about three requests a minute.
    rerank: 'none',
  };
}

const arn = (rest) => ({ 'Fn::Sub': 'arn:${AWS::Partition}:bedrock:' + rest });

// A profile needs its own ARN and its model's in every region that it may route to. The second holds only through it.
function statements(model, Action) {
  const allow = (resource) => ({ Effect: 'Allow', Action, Resource: [resource] });
  const isArn = model.startsWith('arn:');
  if (!(isArn ? model.includes('inference-profile/') : PROFILE_PREFIX.test(model))) {
    return [allow(isArn ? model : arn('${AWS::Region}::foundation-model/' + model))];
  }
  const profile = isArn ? model : arn('${AWS::Region}:${AWS::AccountId}:inference-profile/' + model);
  const id = model.split('/').pop();
  // An application's profile has a random id, which does not name its model.
  const foundation = PROFILE_PREFIX.test(id) ? id.replace(PROFILE_PREFIX, '') : '*';
  const Condition = { StringEquals: { 'bedrock:InferenceProfileArn': profile } };
  return [allow(profile), { ...allow(arn('*::foundation-model/' + foundation)), Condition }];
}

function policy(kind, models) {
  const actions = ['bedrock:InvokeModel', ...(kind === 'llm' ? ['bedrock:InvokeModelWithResponseStream'] : [])];
  const Statement = models.flatMap((model) => statements(model, actions));
  // This action takes no resource. The statements above limit it to one model.
  if (kind === 'rerank') Statement.push({ Effect: 'Allow', Action: ['bedrock:Rerank'], Resource: '*' });
  return { PolicyName: kind, PolicyDocument: { Version: '2012-10-17', Statement } };
}

module.exports = { defaults, policy };
