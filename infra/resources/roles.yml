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
        - PolicyName: chat
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - <<: &logging {Effect: Allow, Action: [logs:CreateLogStream, logs:PutLogEvents]}
                Resource: !GetAtt ChatLogGroup.Arn
              - ${self:custom.choices.embedding.statement}
              - ${self:custom.choices.llm.statement}
              - ${self:custom.choices.rerank.statement}
              - ${self:custom.choices.rerankApi}

  StreamRole:
    Type: AWS::IAM::Role
    Properties:
      <<: *function
      Policies:
        - PolicyName: stream
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - {<<: *logging, Resource: !GetAtt StreamLogGroup.Arn}
              - ${self:custom.choices.embedding.statement}
              - ${self:custom.choices.llm.statement}
              - ${self:custom.choices.rerank.statement}
              - ${self:custom.choices.rerankApi}

  IngestRole:
    Type: AWS::IAM::Role
    Properties:
      <<: *function
      Policies:
        - PolicyName: ingest
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - {<<: *logging, Resource: !GetAtt IngestLogGroup.Arn}
              - ${self:custom.choices.embedding.statement}
              - {Effect: Allow, Action: [s3:GetObject, s3:PutObject], Resource: !Sub '${Bucket.Arn}/knowledge/*'}
              # Without this, S3 reports a missing object as forbidden.
              - {Effect: Allow, Action: [s3:ListBucket], Resource: !GetAtt Bucket.Arn}

  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      <<: *function
      Policies:
        - PolicyName: worker
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - {<<: *logging, Resource: !GetAtt WorkerLogGroup.Arn}
              - ${self:custom.choices.embedding.statement}
              - {Effect: Allow, Action: [s3:GetObject], Resource: !Sub '${Bucket.Arn}/knowledge/*'}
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
        - PolicyName: manage
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - {<<: *logging, Resource: !GetAtt ManageLogGroup.Arn}
              - ${self:custom.choices.embedding.statement}
