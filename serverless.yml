service: pacer
frameworkVersion: "4"

provider:
  name: aws
  runtime: nodejs24.x
  architecture: arm64
  timeout: 60
  environment:
    MARATHON_URL: ${env:MARATHON_URL}
    PACER_TABLE: !Ref Table
  iam:
    role:
      statements:
        - Effect: Allow
          Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:BatchGetItem, dynamodb:BatchWriteItem]
          Resource: !GetAtt Table.Arn
        - Effect: Allow
          Action: lambda:InvokeFunction
          Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:pacer-${sls:stage}-scale

package:
  patterns: ["!**", dist/functions/**]

functions:
  collect:
    handler: dist/functions/collect.handler
    environment:
      PACER_SCALE_FUNCTION: pacer-${sls:stage}-scale
    events:
      - schedule: rate(1 minute)
  scale:
    handler: dist/functions/scale.handler

resources:
  Resources:
    Table:
      Type: AWS::DynamoDB::Table
      Properties:
        BillingMode: PAY_PER_REQUEST
        AttributeDefinitions: [{ AttributeName: pk, AttributeType: S }, { AttributeName: sk, AttributeType: S }]
        KeySchema: [{ AttributeName: pk, KeyType: HASH }, { AttributeName: sk, KeyType: RANGE }]
        TimeToLiveSpecification: { AttributeName: expiresAt, Enabled: true }
