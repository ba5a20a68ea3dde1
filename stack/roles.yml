# Each function has a role that allows only the calls it makes, which test/stack/iam.test.ts
# checks. LeadingKeys names the partitions that it may write, which docs/storage.md describes.
# The permissions for a secret, a VPC and a KMS key are in policies.ts, and those for the
# Auto Scaling groups in pool.ts.
Resources:
  CollectRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: &assumed-by-lambda
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: lambda.amazonaws.com }
            Action: sts:AssumeRole
      Policies:
        - PolicyName: collect
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt CollectLogGroup.Arn
              - &read-the-table
                Effect: Allow
                Action: ["dynamodb:GetItem", "dynamodb:BatchGetItem", "dynamodb:Query"]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike: { "dynamodb:LeadingKeys": [cluster] }
              - Effect: Allow
                Action: dynamodb:BatchWriteItem
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike: { "dynamodb:LeadingKeys": ["cpu#*"] }
              # An app may name any queue of this account and region. These calls read no message.
              - &read-queue-lengths
                Effect: Allow
                Action: ["sqs:GetQueueUrl", "sqs:GetQueueAttributes"]
                Resource: !Sub arn:${AWS::Partition}:sqs:${AWS::Region}:${AWS::AccountId}:*
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: [!GetAtt ProbeLambdaFunction.Arn, !GetAtt ScaleLambdaFunction.Arn]

  ProbeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      Policies:
        - PolicyName: probe
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt ProbeLogGroup.Arn

  ScaleRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      Policies:
        - PolicyName: scale
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt ScaleLogGroup.Arn
              - *read-the-table
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike: { "dynamodb:LeadingKeys": [cluster, drains, "app#*"] }
              - Effect: Allow
                Action: dynamodb:BatchWriteItem
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike:
                    {
                      "dynamodb:LeadingKeys":
                        [cluster, baselines, left, "apps#*", "history#*", "season#*", "totals#*"],
                    }
              # Only people write the record of changes to settings.
              - Effect: Deny
                Action: dynamodb:BatchWriteItem
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAnyValue:StringEquals: { "dynamodb:LeadingKeys": ["history#settings"] }

  MonitorRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      Policies:
        - PolicyName: monitor
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt MonitorLogGroup.Arn
              - Effect: Allow
                Action: ["dynamodb:GetItem", "dynamodb:PutItem"]
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike: { "dynamodb:LeadingKeys": [monitor] }

  InspectRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      Policies:
        - PolicyName: inspect
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt InspectLogGroup.Arn
              - *read-the-table
              - *read-queue-lengths

  PoolRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      Policies:
        - PolicyName: pool
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt PoolLogGroup.Arn
              - *read-the-table
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike: { "dynamodb:LeadingKeys": [pool, "pool#days", drains] }
