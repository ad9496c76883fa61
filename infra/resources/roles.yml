# One role for each function, holding only what that function's code calls.
Resources:
  DatabaseAccess:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Action: [secretsmanager:GetSecretValue]
            Resource: ${self:custom.database.secret}
          # Lambda joins the network with the function's role, and asks for these on every resource...
          - Effect: Allow
            Action: &networking
              - ec2:CreateNetworkInterface
              - ec2:DeleteNetworkInterface
              - ec2:DescribeNetworkInterfaces
              - ec2:DescribeSubnets
              - ec2:AssignPrivateIpAddresses
              - ec2:UnassignPrivateIpAddresses
            Resource: '*'
          # ...so they are denied to the function's own code.
          - Effect: Deny
            Action: *networking
            Resource: '*'
            Condition: {'Null': {lambda:SourceFunctionArn: 'false'}}

  ChatRole:
    Type: AWS::IAM::Role
    Properties:
      <<: &function
        ManagedPolicyArns: [!Ref DatabaseAccess]
        AssumeRolePolicyDocument:
          Version: '2012-10-17'
          Statement:
            - {Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: sts:AssumeRole}
      Policies:
        - ${self:custom.choices.embedding.policy}
        - ${self:custom.choices.llm.policy}
        - ${self:custom.choices.rerank.policy}
        - PolicyName: chat
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - <<: &logging {Effect: Allow, Action: [logs:CreateLogStream, logs:PutLogEvents]}
                Resource: !GetAtt ChatLogGroup.Arn
              - &reading {Effect: Allow, Action: [s3:GetObject], Resource: !Sub '${Bucket.Arn}/originals/*'}

  StreamRole:
    Type: AWS::IAM::Role
    Properties:
      <<: *function
      Policies:
        - ${self:custom.choices.embedding.policy}
        - ${self:custom.choices.llm.policy}
        - ${self:custom.choices.rerank.policy}
        - PolicyName: stream
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - {<<: *logging, Resource: !GetAtt StreamLogGroup.Arn}
              - *reading

  IngestRole:
    Type: AWS::IAM::Role
    Properties:
      <<: *function
      Policies:
        - ${self:custom.choices.embedding.policy}
        - ${self:custom.choices.llm.policy}
        - PolicyName: ingest
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - {<<: *logging, Resource: !GetAtt IngestLogGroup.Arn}
              - &keeping {<<: *reading, Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]}
              - {Effect: Allow, Action: [s3:GetObject, s3:PutObject], Resource: !Sub '${Bucket.Arn}/knowledge/*'}
              # Without this, S3 reports a missing object as forbidden.
              - {Effect: Allow, Action: [s3:ListBucket], Resource: !GetAtt Bucket.Arn}
              - {Effect: Allow, Action: [sqs:SendMessage], Resource: !GetAtt Queue.Arn}

  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      <<: *function
      Policies:
        - ${self:custom.choices.embedding.policy}
        - ${self:custom.choices.llm.policy}
        - PolicyName: worker
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - {<<: *logging, Resource: !GetAtt WorkerLogGroup.Arn}
              - *keeping
              - {Effect: Allow, Action: [s3:GetObject], Resource: !Sub '${Bucket.Arn}/knowledge/*'}
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
                Resource: !Sub '${Bucket.Arn}/schedule/*'
              - {Effect: Allow, Action: [s3:ListBucket], Resource: !GetAtt Bucket.Arn}
              - Effect: Allow
                Action:
                  - sqs:ReceiveMessage
                  - sqs:DeleteMessage
                  - sqs:GetQueueAttributes
                  - sqs:GetQueueUrl
                  - sqs:SendMessage
                  - sqs:ChangeMessageVisibility
                Resource: !GetAtt Queue.Arn

  ManageRole:
    Type: AWS::IAM::Role
    Properties:
      <<: *function
      Policies:
        - ${self:custom.choices.embedding.policy}
        - PolicyName: manage
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - {<<: *logging, Resource: !GetAtt ManageLogGroup.Arn}
              - {<<: *reading, Action: [s3:DeleteObject]}
