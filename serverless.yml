# Packaged and deployed by `make package` and `make deploy`. docs/deploy.md explains the parameters.
service: youju
frameworkVersion: '4'
configValidationMode: error

params:
  # Add a block named after a stage to keep that stage's choices; `--param name=value` overrides both.
  default:
    auroraVersion: '17.10'
    auroraMinCapacity: 0
    auroraMaxCapacity: 8

custom:
  choices: ${file(infra/choices.js)}
  database: ${file(infra/resources/${self:custom.choices.database}.yml)}
  # Bucket names are global. The name is spelled out because the queue's policy must exist before the bucket.
  bucket: !Sub '${AWS::StackName}-${AWS::AccountId}-${AWS::Region}'

provider:
  name: aws
  runtime: python3.12
  architecture: x86_64
  stage: ${opt:stage, 'prod'}
  region: ${opt:region, 'us-east-1'}
  # An edge endpoint would cut a stream after 30 quiet seconds.
  endpointType: REGIONAL
  apiGateway:
    # Uploads come in, and pictures go out whatever the client accepts.
    binaryMediaTypes: ['*/*']
  # The size at which a function gets a whole processor, which its imports need.
  memorySize: 1769
  timeout: 29
  versionFunctions: false
  logRetentionInDays: 30
  vpc: ${self:custom.database.vpc, null}
  environment:
    YOUJU_DATABASE_URL: ${self:custom.database.url}
    YOUJU_DATABASE_SECRET_ARN: ${self:custom.database.secret}
    YOUJU_SECRET_KEY: !Sub '{{resolve:secretsmanager:${SecretKey}}}'
    YOUJU_BUCKET: ${self:custom.bucket}
    YOUJU_EMBEDDING_PROVIDER: ${self:custom.choices.embedding.provider}
    YOUJU_EMBEDDING_MODEL: ${self:custom.choices.embedding.model}
    YOUJU_EMBEDDING_BASE_URL: ${self:custom.choices.embedding.baseUrl}
    YOUJU_EMBEDDING_API_KEY: ${self:custom.choices.embedding.apiKey}
    YOUJU_PUBLIC_URL: ${self:custom.choices.signIn.publicUrl}
    YOUJU_OIDC_ISSUER: ${self:custom.choices.signIn.issuer}
    YOUJU_OIDC_CLIENT_ID: ${param:oidcClientId, ''}
    YOUJU_OIDC_MEMBERS: ${param:oidcMembers, ''}
    YOUJU_OIDC_ADMINS: ${param:oidcAdmins, ''}
    YOUJU_OIDC_SCOPES: ${param:oidcScopes, ''}
    YOUJU_OIDC_GROUPS_CLAIM: ${param:oidcGroupsClaim, ''}
    YOUJU_SIGN_IN_HOURS: ${param:signInHours, ''}
    YOUJU_MEMBER_DAILY_TOKENS: ${param:memberDailyTokens, ''}
    YOUJU_TRUSTED_PROXIES: ${param:trustedProxies, ''}

package:
  individually: true

# Roles are named through !Sub because osls adds a DependsOn to the other forms, which cfn-lint rejects.
functions:
  chat:
    handler: youju_chat.handler.handler
    package: {artifact: dist/chat.zip}
    role: !Sub '${ChatRole.Arn}'
    environment:
      <<:
        - &llm
          YOUJU_LLM_PROVIDER: ${self:custom.choices.llm.provider}
          YOUJU_LLM_MODELS: ${self:custom.choices.llm.model}
          YOUJU_LLM_BASE_URL: ${self:custom.choices.llm.baseUrl}
          YOUJU_LLM_API_KEY: ${self:custom.choices.llm.apiKey}
        - &reranker
          YOUJU_RERANK_PROVIDER: ${self:custom.choices.rerank.provider}
          YOUJU_RERANK_MODEL: ${self:custom.choices.rerank.model}
          YOUJU_RERANK_BASE_URL: ${self:custom.choices.rerank.baseUrl}
          YOUJU_RERANK_API_KEY: ${self:custom.choices.rerank.apiKey}
      YOUJU_OIDC_CLIENT_SECRET: ${self:custom.choices.signIn.clientSecret}
    events:
      - http: ANY /
      - http: ANY /{proxy+}
      # The streaming routes make these paths resources of their own, so they do not rely on the catch-all.
      - http: ANY /api/chat
      - http: OPTIONS /api/chat/stream
      - http: OPTIONS /api/v1/ai/generate_stream
      - http: OPTIONS /api/v1/ai/generate_stream_rag
      - http: OPTIONS /v1/chat/completions

  # Mangum buffers, so the same app runs under uvicorn behind Lambda Web Adapter for the routes that stream.
  stream:
    handler: run.sh
    package: {artifact: dist/chat.zip}
    role: !Sub '${StreamRole.Arn}'
    timeout: 300
    layers:
      - !Sub 'arn:aws:lambda:${AWS::Region}:753240598075:layer:LambdaAdapterLayerX86:27'
    environment:
      <<: [*llm, *reranker]
      AWS_LAMBDA_EXEC_WRAPPER: /opt/bootstrap
      AWS_LWA_INVOKE_MODE: response_stream
      AWS_LWA_READINESS_CHECK_PATH: /api/health
      AWS_LWA_ASYNC_INIT: 'true'
    events:
      - http:
          <<: &streamed {timeoutInMillis: 300000, response: {transferMode: STREAM}}
          method: POST
          path: /api/chat/stream
      - http: {<<: *streamed, method: GET, path: /api/v1/ai/generate_stream}
      - http: {<<: *streamed, method: GET, path: /api/v1/ai/generate_stream_rag}
      - http: {<<: *streamed, method: POST, path: /v1/chat/completions}

  ingest:
    handler: youju_ingest.handler.handler
    package: {artifact: dist/ingest.zip}
    role: !Sub '${IngestRole.Arn}'
    ephemeralStorageSize: 2048
    environment: &ingesting
      # The LLM reads scanned pages.
      <<: *llm
      YOUJU_KEEP_ORIGINALS: ${param:keepOriginals, ''}
      YOUJU_QUEUE_URL: !Ref Queue
      YOUJU_SYNC_ALLOWED_HOSTS: ${param:syncAllowedHosts, ''}
    events:
      - http: ANY /api/knowledge
      - http: ANY /api/knowledge/{proxy+}
      - http: ANY /api/attachments
      - http: ANY /api/attachments/{proxy+}
      - http: ANY /api/v1/rag/file/upload
      - http: ANY /api/v1/rag/tag_count
      - http: ANY /api/v1/rag/delete_rag_tag
      - http: ANY /api/v1/rag/analyze_git_repository
      - http: ANY /api/v1/rag/query_task_progress
      - http: ANY /api/v1/rag/cancel_task

  worker:
    handler: youju_ingest.handler.worker
    package: {artifact: dist/ingest.zip}
    role: !Sub '${WorkerRole.Arn}'
    memorySize: 3008
    timeout: 900
    ephemeralStorageSize: 4096
    environment: *ingesting
    events:
      - sqs:
          arn: !GetAtt Queue.Arn
          # An invocation that is killed then costs no other message a try.
          batchSize: 1
          maximumConcurrency: 2
          functionResponseType: ReportBatchItemFailures
      # Queues the connectors that are due. It reads only the bucket, so the database can stay paused.
      - schedule:
          rate: rate(5 minutes)
          input: {action: sync_due}

  manage:
    handler: youju_ingest.handler.manage
    package: {artifact: dist/ingest.zip}
    role: !Sub '${ManageRole.Arn}'
    timeout: 900
    environment:
      YOUJU_SESSION_RETENTION_DAYS: ${param:sessionRetentionDays, ''}
    events:
      # Off unless there is a retention, since each run wakes the database.
      - schedule:
          rate: rate(1 day)
          enabled: ${self:custom.choices.prunes}
          input: {action: prune}

resources:
  - ${self:custom.database.resources}
  - ${file(infra/resources/ingestion.yml)}
  - ${file(infra/resources/roles.yml)}
  - Resources:
      SecretKey:
        Type: AWS::SecretsManager::Secret
        Properties:
          Description: Encrypts the tokens and model keys that Youju stores. Do not rotate it.
          GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}
